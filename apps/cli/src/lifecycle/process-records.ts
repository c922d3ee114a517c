import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, readlinkSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { isFolderLocked, lockFolder, SetupError } from '#platform/config';
import type { Mode } from './mode.js';

/** What a running server or runner tells the verbs that manage it. It holds no secret. */
export interface ProcessRecord {
  id: string;
  pid: number;
  /** Identifies the boot and the pid namespace in which `pid` is valid. */
  pidSpace: string;
  mode: Mode;
  /** The path that `--config` named, if any. */
  config: string | undefined;
  cwd: string;
  /** `service` is the one that `runner install` made, and `other-service` one that somebody else wrote. */
  owner: 'person' | 'service' | 'other-service';
  /** The settings and `${NAME}`s that it took from its environment. Null stands for a value that may be secret. */
  variables: Record<string, string | null>;
  startedAt: string;
  /** A runner is `connecting` until its server has first answered. */
  phase: 'starting' | 'connecting' | 'ready';
  /** A server's own URL, or the URL of a runner's server. */
  url?: string;
  /** Set while a stop waits for `command` and `shell` runs to finish. A further signal ends them. */
  isWaitingForCommands?: boolean;
}

export const recordsFolder = (dataDir: string) => join(dataDir, 'processes');

export const describeProcess = ({ mode, pid }: ProcessRecord) => `${mode} (pid ${pid})`;

/** A container or another machine may share the data folder, and its pids mean nothing here. */
function ownPidSpace(): string {
  const boot = '/proc/sys/kernel/random/boot_id';
  return existsSync(boot) ? `${readFileSync(boot, 'utf8').trim()} ${readlinkSync('/proc/self/ns/pid')}` : '';
}

function removeFiles(folder: string, id: string): void {
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.startsWith(`${id}.`)) : [];
  for (const name of names) rmSync(join(folder, name), { force: true });
}

/** Publishes this process's record for as long as it lives. Returns the record and a function that updates it. */
export function publishRecord(dataDir: string, facts: Omit<ProcessRecord, 'id' | 'pid' | 'pidSpace'>) {
  const folder = recordsFolder(dataDir);
  const record = { id: randomBytes(8).toString('hex'), pid: process.pid, pidSpace: ownPidSpace(), ...facts };
  // This clears away the files of dead processes. None removes its own, since only the kernel knows that it is gone.
  runningProcesses(dataDir);
  // The lock is taken before the record appears, so a record without a held lock is always a dead process's.
  lockFolder(folder, record.id);
  const update = (changes: Partial<ProcessRecord>) => {
    const text = JSON.stringify(Object.assign(record, changes));
    writeFileAtomic.sync(join(folder, `${record.id}.json`), text, { mode: 0o600, fsync: false });
  };
  update({});
  return { record, update };
}

/** Checks the kernel's lock and never the pid, which another program may have by now. */
export const isAlive = (dataDir: string, { id }: Pick<ProcessRecord, 'id'>) =>
  isFolderLocked(recordsFolder(dataDir), id);

/** Lists the running processes, oldest first, and removes the files that dead ones left. */
export function runningProcesses(dataDir: string): ProcessRecord[] {
  const folder = recordsFolder(dataDir);
  const ids = (existsSync(folder) ? readdirSync(folder) : []).flatMap((name) => /^\w+(?=\.json$)/.exec(name) ?? []);
  const records = ids.flatMap((id) => {
    try {
      if (isAlive(dataDir, { id }))
        return [JSON.parse(readFileSync(join(folder, `${id}.json`), 'utf8')) as ProcessRecord];
      removeFiles(folder, id);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    }
    return [];
  });
  return records.sort((a, b) => a.startedAt.localeCompare(b.startedAt));
}

export function assertReachable(record: ProcessRecord): void {
  if (record.pidSpace === ownPidSpace()) return;
  throw new SetupError(
    `The ${describeProcess(record)} runs in another container or on another machine. Run this there.`,
  );
}

export function signalProcess(dataDir: string, record: ProcessRecord, signal: NodeJS.Signals): void {
  assertReachable(record);
  try {
    if (isAlive(dataDir, record)) process.kill(record.pid, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}
