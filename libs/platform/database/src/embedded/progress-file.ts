// `database.progress` lies beside the database's folder, and says what of it is known to have reached the disk.
// It is written after the fact, so it may be behind the folder but never ahead of it. A folder that lacks something
// that it lists has been damaged, or replaced by an older copy, and Postgres would not notice either.
import * as fs from 'node:fs';
import { join } from 'node:path';

/** The first line is padded to this, so that one small write replaces it. The other lines list files. */
const FIRST_LINE_BYTES = 256;
const TAIL_BYTES = 64;

const LOG_END = /^([0-9A-F]{24}) (\d+) ([0-9a-f]+) *$/;
const DATA_FILE = /^(base\/\d+\/\d+|global\/\d+|pg_xact\/\w+|pg_multixact\/\w+\/\w+)$/;

/** The last bytes of the write-ahead log, and where they begin. Postgres never changes what it has logged. */
export interface LogEnd {
  segment: string;
  offset: number;
  bytes: Buffer;
}

export const progressFileOf = (dataDir: string) => join(dataDir, 'database.progress');

/** A power cut may leave any part of the file unwritten. That part then says nothing. */
export function readProgress(file: string): { logEnd?: LogEnd; sizes: [string, number][] } {
  const text = fs.existsSync(file) ? fs.readFileSync(file, 'latin1') : '';
  const [, segment, offset, hex = ''] = LOG_END.exec(text.slice(0, FIRST_LINE_BYTES - 1)) ?? [];
  const lines = text.slice(FIRST_LINE_BYTES).matchAll(/^(\S+) (\d+)\n/gm);
  return {
    logEnd: segment ? { segment, offset: Number(offset), bytes: Buffer.from(hex, 'hex') } : undefined,
    sizes: [...lines].flatMap(([, name = '', size]) => (DATA_FILE.test(name) ? [[name, Number(size)]] : [])),
  };
}

/** The last bytes of a write to the log, without the zeros that pad its last page. Undefined if all are zeros. */
export function logEndOf(segment: string, position: number, written: Uint8Array): LogEnd | undefined {
  const end = written.findLastIndex((byte) => byte !== 0) + 1;
  const start = Math.max(0, end - TAIL_BYTES);
  return end ? { segment, offset: position + start, bytes: Buffer.from(written.subarray(start, end)) } : undefined;
}

export class ProgressWriter {
  private readonly descriptor: number;
  private listed: Set<string>;

  constructor(
    file: string,
    private readonly folder: string,
  ) {
    this.listed = new Set(readProgress(file).sizes.map(([name]) => name));
    this.descriptor = fs.openSync(file, fs.constants.O_RDWR | fs.constants.O_CREAT, 0o600);
  }

  noteLogEnd({ segment, offset, bytes }: LogEnd): void {
    this.write(`${`${segment} ${offset} ${bytes.toString('hex')}`.padEnd(FIRST_LINE_BYTES - 1)}\n`, 0);
  }

  /** Call this at the end of a checkpoint, when every data file is on the disk. */
  listFiles(): void {
    const sizes = fs
      .readdirSync(this.folder, { recursive: true, encoding: 'utf8' })
      .filter((name) => DATA_FILE.test(name))
      .map((name) => ({ name, size: fs.statSync(join(this.folder, name)).size }))
      .filter(({ size }) => size > 0);
    this.dropList();
    this.listed = new Set(sizes.map(({ name }) => name));
    this.write(sizes.map(({ name, size }) => `${name} ${size}\n`).join(''), FIRST_LINE_BYTES);
  }

  /** Call this before Postgres shortens or removes a file. It drops the whole list, since that needs no disk space. */
  release(name: string): void {
    if (this.listed.has(name)) this.dropList();
  }

  private dropList(): void {
    fs.ftruncateSync(this.descriptor, FIRST_LINE_BYTES);
    fs.fsyncSync(this.descriptor);
    this.listed.clear();
  }

  private write(text: string, position: number): void {
    try {
      fs.writeSync(this.descriptor, text, position);
    } catch (error) {
      // An outdated progress file is safe, so a full disk need not stop a database that has room in its own files.
      if (!['ENOSPC', 'EDQUOT'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
    }
  }
}
