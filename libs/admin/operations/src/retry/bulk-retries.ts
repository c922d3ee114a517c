import { Injectable } from '@nestjs/common';
import { Effects } from '#pipeline/outcomes';
import { Retries } from '#pipeline/routing';
import { Database } from '#platform/database';
import { conflict, invalid, notFound, Refusal } from '#platform/http';
import {
  MOST_RETRIES,
  type BulkRetriedDto,
  type BulkRetryDto,
  type EffectsRetryDto,
  type RetryResultDto,
  type RunsRetryDto,
} from './bulk-retry.dto.js';
import { RetryCandidates, type Candidate } from './retry-candidates.js';

const skipped = ({ code, message }: Refusal) => ({ outcome: 'skipped', code, reason: message }) as const;

/** Retries each run in its own transaction, so one refusal stops no other, and a repeated call doubles nothing. */
@Injectable()
export class BulkRetries {
  constructor(
    private readonly db: Database,
    private readonly candidates: RetryCandidates,
    private readonly retries: Retries,
    private readonly effects: Effects,
  ) {}

  ofRuns(orgId: string, actor: string, request: RunsRetryDto): Promise<BulkRetriedDto> {
    return this.each(
      orgId,
      request,
      (filter, limit) => this.candidates.ended(orgId, filter, limit),
      ({ id, isRetried, mayHaveWorked }) => {
        if (isRetried) throw conflict('already_retried', 'The run was already retried.');
        if (mayHaveWorked) {
          const why = 'It was canceled by force, so its agent may have done the work. Retry it by itself if not.';
          throw conflict('may_have_worked', why);
        }
        return this.retries.retry(orgId, id, actor);
      },
    );
  }

  ofEffects(orgId: string, request: EffectsRetryDto): Promise<BulkRetriedDto> {
    return this.each(
      orgId,
      request,
      (filter, limit) => this.candidates.withFailedEffects(orgId, filter, limit),
      ({ id }) => this.effects.retryFailed(orgId, id).then(() => undefined),
    );
  }

  private async each<Filter>(
    orgId: string,
    request: BulkRetryDto & { filter?: Filter },
    fitting: (filter: Filter, limit: number) => Promise<Candidate[]>,
    retry: (run: Candidate) => Promise<string | undefined>,
  ): Promise<BulkRetriedDto> {
    const ids = namedIn(request);
    const [dryRun, limit] = [!!request.dryRun, request.limit ?? MOST_RETRIES];
    const found = await (request.filter ? fitting(request.filter, limit + 1) : this.candidates.named(orgId, ids));

    const results: RetryResultDto[] = [];
    for (const run of found.slice(0, limit)) {
      const subject = { runId: run.id, title: run.title };
      try {
        const requestId = await (dryRun ? this.db.dryRun(() => retry(run)) : retry(run));
        results.push({ ...subject, outcome: 'retried', ...(!dryRun && { requestId }) });
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        results.push({ ...subject, ...skipped(error) });
      }
    }
    for (const runId of ids.filter((id) => !found.some((run) => run.id === id))) {
      results.push({ runId, title: null, ...skipped(notFound('run', runId)) });
    }
    const retried = results.filter(({ outcome }) => outcome === 'retried').length;
    return { dryRun, retried, skipped: results.length - retried, more: found.length > limit, results };
  }
}

/** An empty body is refused: it must not mean "everything". */
function namedIn({ ids, filter, limit }: BulkRetryDto & { filter?: unknown }): string[] {
  const refuse = (field: string, message: string) => invalid([{ path: [field], message }]);
  if (!ids && !filter) throw refuse('ids', 'is required, unless a filter is given');
  if (ids && filter) throw refuse('filter', 'cannot be given together with ids');
  if (ids && limit) throw refuse('limit', 'is for a filter, and cannot be given together with ids');
  const distinct = [...new Set(ids ?? [])];
  if (distinct.length > MOST_RETRIES) throw refuse('ids', `holds more than the limit of ${MOST_RETRIES} runs`);
  return distinct;
}
