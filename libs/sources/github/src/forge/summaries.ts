import { createHash } from 'node:crypto';
import { TrackerError, type CommitCheck, type Mergeability, type PullSummary } from '#sources/port';
import type { GithubApi } from '../github-api.js';
import { readEveryCheck } from '../github-ci.js';
import type { GithubGraphql } from '../github-graphql.js';
import { summariesOf } from '../github-operations.js';
import type * as Shape from '../github-shapes.js';

/** A summary reads two lists. Seventy make 140, which GitHub rounds to one point, so 200 pull requests cost three. */
const BATCH_SIZE = 70;

/** A batch that GitHub cannot answer within its time limit is halved, down to this size. */
const SMALLEST_BATCH = 10;

/** `updatedAt` is in whole seconds, and what it announces can take a moment to show. */
const SETTLING_MS = 5000;

export const tipOf = (branch: Shape.PullState['headRef']) => branch?.target?.oid ?? null;

export function mergeabilityOf({ state, mergeable, headRef, headRefOid }: Shape.PullState): Mergeability {
  const isCurrent = state === 'OPEN' && (tipOf(headRef) ?? headRefOid) === headRefOid;
  if (!isCurrent || mergeable === 'UNKNOWN') return 'unknown';
  return mergeable === 'MERGEABLE' ? 'clean' : 'conflicting';
}

/** `checks` go into the fingerprint, for when GitHub's own rollup of them cannot be relied on. */
export function toSummary(pull: Shape.Summary, clock: Date, checks?: CommitCheck[]): PullSummary {
  const facts = [
    [pull.state, pull.isDraft, pull.isInMergeQueue, pull.headRefOid, tipOf(pull.headRef), pull.baseRefName],
    [pull.updatedAt, pull.totalCommentsCount, pull.reviewDecision, pull.threadStates, pull.statusCheckRollup],
    // This turns false by itself, which causes one more read. That read finds a second change within the same second.
    clock.getTime() - Date.parse(pull.updatedAt) < SETTLING_MS,
    checks?.map(({ id, status }) => [id, status]),
  ];
  return {
    fingerprint: createHash('sha256').update(JSON.stringify(facts)).digest('hex').slice(0, 32),
    baseSha: tipOf(pull.baseRef),
    mergeability: mergeabilityOf(pull),
  };
}

export async function readSummaries(api: GithubApi, graphql: GithubGraphql, numbers: readonly number[]) {
  const summaries = new Map<number, PullSummary>();
  const unread = [...new Set(numbers)];
  let size = BATCH_SIZE;
  while (unread.length) {
    const batch = unread.slice(0, size);
    const answer = await graphql.query(summariesOf(batch), {}).catch((error: unknown) => {
      const mayBeTooSlow = error instanceof TrackerError && [502, 504].includes(error.status ?? 0);
      if (!mayBeTooSlow || batch.length <= SMALLEST_BATCH) throw error;
      size = Math.ceil(batch.length / 2);
    });
    if (!answer) continue;
    for (const number of unread.splice(0, batch.length)) {
      const alias = `pull${number}`;
      const pull = answer.data.repository[alias];
      if (!pull) continue;
      const report = answer.withoutRollup.has(alias) ? await readEveryCheck(api, pull.headRefOid) : undefined;
      summaries.set(number, toSummary(pull, answer.clock, report?.checks));
    }
  }
  return summaries;
}
