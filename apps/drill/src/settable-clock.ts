import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import writeFileAtomic from 'write-file-atomic';
import { packagePath } from '#platform/config';

const PRELOAD = pathToFileURL(packagePath('dist/apps/drill/src/clock-preload.js'));

/** The time of day of the Node processes that are started with `env`, the embedded database included. It needs no root. */
export class SettableClock {
  readonly env: Record<string, string>;
  private readonly file: string;
  private offsetMs = 0;

  constructor(folder: string) {
    this.file = join(folder, 'clock-offset');
    const NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ''} --import ${PRELOAD.href}`;
    this.env = { NODE_OPTIONS, CLOCK_OFFSET_FILE: this.file };
    this.move(0);
  }

  move(ms: number): void {
    this.offsetMs += ms;
    writeFileAtomic.sync(this.file, String(this.offsetMs), { fsync: false });
  }
}
