import { chmodSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { makeFolder, replaceFile, SetupError } from '#platform/config';
import { messageOf, newId } from '#rules';
import { runRecordSchema, type RunRecord } from './run-record.js';

const identitySchema = z.object({ runnerId: z.string().regex(/^rnr_[0-9a-f]{20}$/) });

/** What a crash leaves of a file that was being replaced. */
const TEMPORARY_FILE = /\.jsonl?\.\d+$/;

/** The runner's folder: its id, and a record and a transcript outbox for each run it holds. */
export class Journal {
  private readonly runsFolder: string;

  /** The caller holds the folder's lock. */
  constructor(private readonly folder: string) {
    this.runsFolder = join(folder, 'runs');
    makeFolder(this.runsFolder);
    chmodSync(folder, 0o700);
  }

  async runnerId(): Promise<string> {
    const file = join(this.folder, 'identity.json');
    if (!existsSync(file)) await replaceFile(file, JSON.stringify({ runnerId: newId('rnr') }));
    return read(file, identitySchema).runnerId;
  }

  /** Returns the records, oldest first. It also removes the files that a crash left half made or half removed. */
  load(): RunRecord[] {
    const files = readdirSync(this.runsFolder).map((name) => join(this.runsFolder, name));
    for (const file of files) {
      const isStrayOutbox = file.endsWith('.jsonl') && !files.includes(file.slice(0, -1));
      if (isStrayOutbox || TEMPORARY_FILE.test(file)) rmSync(file);
    }
    return files
      .filter((file) => file.endsWith('.json'))
      .map((file) => read(file, runRecordSchema))
      .sort((a, b) => a.order - b.order);
  }

  /** Once this resolves, the record survives a power cut. */
  write(record: RunRecord): Promise<void> {
    return replaceFile(this.recordFile(record.request.runId), JSON.stringify(record));
  }

  async remove(runId: string): Promise<void> {
    await rm(this.recordFile(runId), { force: true });
    await rm(this.outboxFile(runId), { force: true });
  }

  outboxFile(runId: string): string {
    return `${this.recordFile(runId)}l`;
  }

  /** The id comes from the server, so it is escaped to stay inside the folder. */
  private recordFile(runId: string): string {
    return join(this.runsFolder, `${encodeURIComponent(runId)}.json`);
  }
}

function read<Schema extends z.ZodType>(file: string, schema: Schema): z.output<Schema> {
  try {
    return schema.parse(JSON.parse(readFileSync(file, 'utf8')));
  } catch (error) {
    const problem = error instanceof z.ZodError ? 'it is not in the expected form' : messageOf(error);
    throw new SetupError(
      `The runner cannot read its journal file ${file}: ${problem}. ` +
        'Restore it, or make sure that its agents are idle and delete it.',
    );
  }
}
