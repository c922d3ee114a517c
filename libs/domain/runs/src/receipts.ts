import { citationsIn, hasChecks, type Evidence, type Receipt, type RunVerdict } from '#rules';
import type { UsageDto } from './protocol/protocol.dto.js';
import type { Run } from './run.entity.js';

/** What is stored of a receipt. */
export type Findings = Pick<Receipt, keyof Evidence | 'pullRequest'> & {
  followUps: (Receipt['followUps'][number] & { usage?: UsageDto | null })[];
};

export function findingsFrom(evidence: Evidence | undefined): Findings {
  const nothing = { lane: null, diff: null, commits: [], checks: [], gates: [], claims: [] };
  return { ...nothing, ...evidence, pullRequest: null, followUps: [] };
}

/** Whether the run's agent is done and free, while the run stays active until its work has been judged. */
export const isBeingJudged = ({ slot, endedAt }: Pick<Run, 'slot' | 'endedAt'>) => slot === null && !endedAt;

export const verdictOf = ({ verdict, endedAt }: Pick<Run, 'verdict' | 'endedAt'>): RunVerdict =>
  verdict ?? (endedAt ? 'unverified' : 'pending');

export function receiptOf(run: Run): Receipt {
  const { followUps, claims, ...findings } = run.findings ?? findingsFrom(undefined);
  const usages = [run.usage, ...followUps.map(({ usage }) => usage)];
  const total = (field: 'turns' | 'inputTokens' | 'outputTokens' | 'costUsd') => {
    const known = usages.flatMap((usage) => usage?.[field] ?? []);
    return known.length ? known.reduce((sum, amount) => sum + amount) : null;
  };
  const detail = hasChecks(run.execution.terms) ? 'It has not been looked up.' : 'The run has no checks.';
  return {
    verdict: verdictOf(run),
    model: run.usage?.model ?? null,
    turns: total('turns'),
    inputTokens: total('inputTokens'),
    outputTokens: total('outputTokens'),
    costUsd: total('costUsd'),
    ...findings,
    claims: claims.length
      ? claims
      : citationsIn(run.output ?? '').map(({ kind, text }) => ({ kind, text, verdict: 'unchecked', detail })),
    followUps: followUps.map(({ usage, ...followUp }) => followUp),
  };
}
