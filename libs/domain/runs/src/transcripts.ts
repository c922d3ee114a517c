import { Injectable } from '@nestjs/common';
import { andWhen, Database, json, sql } from '#platform/database';
import type { ReportedEntryDto, TranscriptEntryDto } from './protocol/protocol.dto.js';
import { SIGNAL_RUN } from './run-sql.js';
import type { Run } from './run.entity.js';

/** A transcript keeps this much of its start, and as much of its end. */
const KEPT_BYTES = 5 * 2 ** 20;

/** Charged for each entry, so that a flood of empty ones is bounded too. */
const ENTRY_OVERHEAD = 32;

export type StoredEntry = Omit<TranscriptEntryDto, 'ts' | 'title' | 'groupId'> & {
  position: number;
  title: string | null;
  groupId: string | null;
  ts: Date;
};

@Injectable()
export class Transcripts {
  constructor(private readonly db: Database) {}

  /** The caller holds the run's lock. Entries that were stored before are passed over. */
  async append(run: Run, entries: readonly ReportedEntryDto[]): Promise<void> {
    let { transcriptSeq: seq, transcriptBytes: total } = run;
    const rows = entries.flatMap((entry) => {
      if (entry.seq <= seq) return [];
      const bytes = Buffer.byteLength(entry.message + (entry.title ?? '') + (entry.groupId ?? '')) + ENTRY_OVERHEAD;
      seq = entry.seq;
      total += bytes;
      return [{ ...entry, bytes, start: total - bytes }];
    });
    if (!rows.length) return;
    await this.db.sql`
      WITH counted AS (
        UPDATE runs SET transcript_seq = ${seq}, transcript_bytes = ${total}, progressed_at = now()
        WHERE id = ${run.id} RETURNING ${SIGNAL_RUN})
      INSERT INTO transcript_entries (run_id, byte_offset, bytes, title, message, level, kind, source, group_id, ts)
      SELECT ${run.id}, e.* FROM jsonb_to_recordset(${json(rows)}) AS e (
        start bigint, bytes bigint, title text, message text, level text, kind text, source text, "groupId" text, ts timestamptz)`;
    if (total > 2 * KEPT_BYTES) await this.cutMiddle(run.id, total);
  }

  /** Oldest first. */
  read(runId: string, { after, since }: { after?: number | undefined; since?: number | undefined }, limit: number) {
    return this.db.sql<StoredEntry>`
      SELECT byte_offset AS position, title, message, level, kind, source, group_id, ts FROM transcript_entries
      WHERE run_id = ${runId}
        ${andWhen(after, sql`byte_offset > ${after}`)}
        ${andWhen(since, sql`ts >= ${new Date(since ?? 0)}`)}
      ORDER BY byte_offset LIMIT ${limit}`;
  }

  /** Replaces the middle of the transcript with one note. The note's `bytes` is the size of what was cut, so a later cut adds to it. */
  private async cutMiddle(runId: string, total: number): Promise<void> {
    const cut = await this.db.one<{ start: number | null; bytes: number; ts: Date }>`
      WITH cut AS (
        DELETE FROM transcript_entries
        WHERE run_id = ${runId} AND byte_offset >= ${KEPT_BYTES} AND byte_offset + bytes <= ${total - KEPT_BYTES}
        RETURNING byte_offset, bytes, ts)
      SELECT min(byte_offset) AS start, sum(bytes)::bigint AS bytes, min(ts) AS ts FROM cut`;
    if (cut.start === null) return;
    const message = `${cut.bytes.toLocaleString('en-US')} bytes were cut here. A transcript keeps its first and last 5 MiB.`;
    await this.db.sql`
      INSERT INTO transcript_entries (run_id, byte_offset, bytes, message, level, kind, source, ts)
      VALUES (${runId}, ${cut.start}, ${cut.bytes}, ${message}, 'warning', 'warning', 'system', ${cut.ts})`;
  }
}
