import { Injectable } from '@nestjs/common';
import type { Run } from '#domain/runs';
import { PARALLAX } from '#platform/events';
import { cardNumberIn } from '#rules';
import { CardWriter } from '../card-writer.js';
import { CardStreams } from '../card/card-streams.js';

/** Tells each card of an integration what became of its lane. */
@Injectable()
export class IntegrationResults {
  constructor(
    private readonly streams: CardStreams,
    private readonly writer: CardWriter,
  ) {}

  /** Does nothing, without a query, for a run that is no integration. */
  async record(run: Run): Promise<void> {
    for (const { ref, commit } of run.execution.lane?.integration?.lanes ?? []) {
      const locked = await this.streams.lock(run.orgId, cardNumberIn(ref)!);
      // A round that ended meanwhile has left newer work, of which this result says nothing.
      if (locked.card.lane?.commit !== commit) continue;
      const status = run.findings?.merges?.find((merge) => merge.ref === ref)?.status ?? 'unfinished';
      const by = { kind: 'parallax', actor: PARALLAX, cause: 'run', run } as const;
      await this.writer.write(locked, [{ type: 'card.integrated', data: { status, runId: run.id } }], by);
    }
  }
}
