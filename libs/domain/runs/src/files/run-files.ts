import { Injectable } from '@nestjs/common';
import { Database } from '#platform/database';
import { invalid, notFound } from '#platform/http';
import { FILE_PART_BYTES, MOST_KEPT_BYTES, MOST_KEPT_FILES, type KeptFile } from '#rules';
import { formatSize } from '#wording';
import { Runs } from '../runs.js';
import type { FilePartDto } from './run-files.dto.js';

/** The files that runs left as their results. A run's receipt names them, and this holds their bytes. */
@Injectable()
export class RunFiles {
  constructor(
    private readonly db: Database,
    private readonly runs: Runs,
  ) {}

  /** Safe to repeat. Parts are taken only until the run's result is in, so a file never changes after its receipt. */
  take(orgId: string, runId: string, { runnerId, fileId, part, data }: FilePartDto): Promise<void> {
    return this.db.transaction(async () => {
      const run = await this.runs.lock(orgId, runId);
      if (!run.claimedAt || run.runnerId !== runnerId || run.endedAt || run.slot === null) throw notFound('run', runId);
      await this.db.sql`
        INSERT INTO run_files (run_id, file_id, part, org_id, data)
        VALUES (${runId}, ${fileId}, ${part}, ${orgId}, decode(${data}, 'base64')) ON CONFLICT DO NOTHING`;
      const { files, bytes } = await this.db.one<{ files: number; bytes: number }>`
        SELECT count(DISTINCT file_id) AS files, sum(octet_length(data)) AS bytes FROM run_files WHERE run_id = ${runId}`;
      if (files <= MOST_KEPT_FILES && bytes <= MOST_KEPT_BYTES) return;
      const message = `takes the run past its limit of ${MOST_KEPT_FILES} files or ${formatSize(MOST_KEPT_BYTES)}`;
      throw invalid([{ path: ['data'], message }]);
    });
  }

  /** A file of the run's receipt, which one of its fixes may have sent. */
  async open(orgId: string, runId: string, fileId: string): Promise<KeptFile & { content: AsyncIterable<Buffer> }> {
    const { files, followUps = [] } = (await this.runs.get(orgId, runId)).findings ?? {};
    const file = files?.find(({ id }) => id === fileId);
    if (!file) throw notFound('file', fileId);
    const senders = [runId, ...followUps.flatMap((followUp) => followUp.runId ?? [])];
    const [whole] = await this.db.sql<{ runId: string }>`
      SELECT run_id FROM run_files WHERE org_id = ${orgId} AND run_id = ANY(${senders}) AND file_id = ${fileId}
      GROUP BY run_id HAVING sum(octet_length(data)) = ${file.bytes}`;
    if (!whole) throw notFound('file', fileId);
    return { ...file, content: this.partsOf(whole.runId, file) };
  }

  private async *partsOf(runId: string, { id, bytes }: KeptFile): AsyncGenerator<Buffer> {
    for (let part = 0; part * FILE_PART_BYTES < bytes; part++) {
      const { data } = await this.db.one<{ data: string }>`
        SELECT encode(data, 'base64') AS data FROM run_files WHERE run_id = ${runId} AND file_id = ${id} AND part = ${part}`;
      yield Buffer.from(data, 'base64');
    }
  }
}
