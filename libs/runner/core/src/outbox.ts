import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { replaceFileSync, syncFile, syncFolder } from '#platform/config';
import { parseJson, type TranscriptEntry } from '#runner/executors';

const MIB = 1024 * 1024;

/** The server keeps no more than this of each end of a transcript. */
const KEPT_END_BYTES = 5 * MIB;
const SLACK_BYTES = MIB;

export type NumberedEntry = TranscriptEntry & { seq: number; ts: string };

interface Line {
  /** Absent in the line that opens a rewritten file, which only remembers the position. */
  entry?: NumberedEntry;
  seq: number;
  cursor?: string;
  /** For the note that marks a cut, how many entries it stands for. */
  cut?: number;
}

type Unsent = Line & { entry: NumberedEntry; bytes: number };

/**
 * A run's transcript that the server has yet to acknowledge, in memory and in an append-only file.
 * An entry is on the disk before it is sent, so no `seq` is used twice, even after a power cut.
 */
export class Outbox {
  cursor?: string;
  private unsent: Unsent[] = [];
  private unsentBytes = 0;
  private fileBytes = 0;
  private seq = 0;
  private syncedSeq = 0;

  /** If the disk fails, the entries are still sent from memory. */
  constructor(
    private readonly file: string,
    private readonly onDiskError: (error: unknown) => void,
  ) {
    if (!existsSync(file)) return;
    for (const line of readFileSync(file, 'utf8').split('\n').flatMap(parseLine)) this.remember(line);
    // A crash can leave half a line, which the next one must not be glued to.
    this.rewrite();
  }

  get isEmpty(): boolean {
    return this.unsent.length === 0;
  }

  /** The cursor goes with the last entry, so it is only found again if all of them are. */
  add(entries: TranscriptEntry[], cursor?: string): void {
    const ts = new Date().toISOString();
    const lines = entries.map((entry, index): Line => {
      const seq = this.seq + index + 1;
      return { entry: { ...entry, seq, ts }, seq, cursor: index === entries.length - 1 ? cursor : undefined };
    });
    const text = serialize(lines);
    for (const line of lines) this.remember(line);
    this.fileBytes += Buffer.byteLength(text);
    if (this.fileBytes > 2 * this.unsentBytes + SLACK_BYTES) this.rewrite();
    else this.tryDisk(() => appendFileSync(this.file, text, { mode: 0o600 }));
  }

  /** The oldest entries that fit, and always at least one if there is any. */
  peek(maxBytes: number, maxCount: number): NumberedEntry[] {
    const count = Math.min(Math.max(this.countWithin(0, maxBytes), 1), maxCount);
    return this.unsent.slice(0, count).map(({ entry }) => entry);
  }

  /** Call before sending entries. After a power cut, a `seq` that was used again would be taken for a repeat. */
  async sync(): Promise<void> {
    const { seq, syncedSeq } = this;
    if (seq === syncedSeq) return;
    try {
      await syncFile(this.file);
      if (!syncedSeq) await syncFolder(dirname(this.file));
      this.syncedSeq = seq;
    } catch (error) {
      this.onDiskError(error);
    }
  }

  hasAfter(seq: number): boolean {
    return (this.unsent.at(-1)?.seq ?? 0) > seq;
  }

  /** Acknowledged entries stay in the file until it is rewritten. The server ignores those that are sent again. */
  acknowledge(seq: number): void {
    const firstLater = this.unsent.findIndex((line) => line.seq > seq);
    this.take(0, firstLater === -1 ? this.unsent.length : firstLater);
  }

  private remember(line: Line): void {
    this.seq = Math.max(this.seq, line.seq);
    this.cursor = line.cursor ?? this.cursor;
    if (!line.entry) return;
    const bytes = Buffer.byteLength(JSON.stringify(line.entry)) + 1;
    this.unsent.push({ ...line, entry: line.entry, bytes });
    this.unsentBytes += bytes;
    if (this.unsentBytes > 2 * KEPT_END_BYTES + SLACK_BYTES) this.cutMiddle();
  }

  private cutMiddle(): void {
    const earlierNote = this.unsent.findIndex((line) => line.cut);
    const start = earlierNote === -1 ? this.countWithin(0, KEPT_END_BYTES) : earlierNote;
    const removed = this.take(start, this.countWithin(start, SLACK_BYTES));
    const last = removed.at(-1);
    if (!last) return;
    const cut = removed.reduce((sum, line) => sum + (line.cut ?? 1), 0);
    const message = `${cut} entries were cut here: they came faster than they could be sent to the server.`;
    const { seq, ts } = last.entry;
    const entry = { kind: 'warning', level: 'warning', source: 'system', message, seq, ts } as const;
    const bytes = JSON.stringify(entry).length + 1;
    this.unsent.splice(start, 0, { entry, seq, cut, bytes });
    this.unsentBytes += bytes;
  }

  private countWithin(start: number, maxBytes: number): number {
    let end = start;
    for (let bytes = 0; end < this.unsent.length; end++) {
      bytes += this.unsent[end]!.bytes;
      if (bytes > maxBytes) break;
    }
    return end - start;
  }

  private take(start: number, count: number): Unsent[] {
    const removed = this.unsent.splice(start, count);
    for (const { bytes } of removed) this.unsentBytes -= bytes;
    return removed;
  }

  private rewrite(): void {
    const lines = this.unsent.map(({ entry, seq, cut }) => ({ entry, seq, cut }));
    const text = serialize([{ seq: this.seq, cursor: this.cursor }, ...lines]);
    this.fileBytes = Buffer.byteLength(text);
    this.tryDisk(() => replaceFileSync(this.file, text));
  }

  private tryDisk(write: () => void): void {
    try {
      write();
    } catch (error) {
      this.onDiskError(error);
    }
  }
}

function serialize(lines: Line[]): string {
  return lines.map((line) => `${JSON.stringify(line)}\n`).join('');
}

function parseLine(text: string): Line[] {
  const line = parseJson(text) as Line | null | undefined;
  return line && Number.isInteger(line.seq) ? [line] : [];
}
