import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, rmSync, statfsSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from './storage.js';

const MB = 1024 * 1024;
const env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };

/** Only mounting needs root. Nobody's `sudo` is used unless TEST_SUDO asks for it. */
const AS_ROOT = process.getuid() !== 0 && process.env.TEST_SUDO ? ['sudo', '--non-interactive'] : [];

const run = (command, ...args) => execFileSync(command, args, { env, stdio: 'pipe' });

function whatIsMissing() {
  if (!existsSync('/dev/loop-control')) return 'a Linux with loop devices';
  if (process.getuid() !== 0 && !AS_ROOT.length) return 'root, or TEST_SUDO=1';
  return spawnSync('mkfs.ext4', ['-V'], { env }).error ? 'mkfs.ext4' : undefined;
}

/** `it` where a disk can be made, and otherwise `it.skip` with a notice. */
export function testsWithDisk(what) {
  const missing = whatIsMissing();
  if (missing) console.warn(`The tests of ${what} are skipped: they need ${missing}.`);
  return missing ? it.skip : it;
}

/** An ext4 file system in an image of the test's own, mounted on `path`. */
export class LoopDisk {
  constructor() {
    const folder = scratchFolder();
    this.image = join(folder, 'image');
    this.path = join(folder, 'disk');
    this.filler = join(this.path, 'filler');
    mkdirSync(this.path);
    writeFileSync(this.image, '');
    truncateSync(this.image, 300 * MB);
    const owner = `root_owner=${process.getuid()}:${process.getgid()}`;
    run('mkfs.ext4', '-q', '-b', '4096', '-m', '0', '-E', `${owner},lazy_itable_init=0`, this.image);
    this.mount();
  }

  /** With these options, ext4 does not make up for a missing fsync by itself. */
  mount() {
    run(...AS_ROOT, 'mount', '-o', 'loop,commit=600,noauto_da_alloc', this.image, this.path);
  }

  /** Lazily, since an agent may have outlived its runner. */
  unmount() {
    run(...AS_ROOT, 'umount', '--lazy', this.path);
  }

  /** For after the product has been killed. A copy of the mounted image has only what had reached the device. */
  cutPower() {
    run('cp', '--sparse=always', this.image, `${this.image}.copy`);
    this.unmount();
    renameSync(`${this.image}.copy`, this.image);
    this.mount();
  }

  fill({ leavingMb = 0 } = {}) {
    const { bavail, bsize } = statfsSync(this.path);
    // Asked for more than there is, it fails once it has taken every block.
    const length = leavingMb ? bavail * bsize - leavingMb * MB : 300 * MB;
    spawnSync('fallocate', ['--length', String(length), this.filler], { env });
  }

  makeRoom() {
    rmSync(this.filler);
  }

  remove() {
    this.unmount();
    rmSync(this.image);
  }
}
