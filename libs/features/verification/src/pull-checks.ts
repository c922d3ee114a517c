import type { Check, Receipt } from '#rules';
import type { CommitChecks } from '#sources/port';

/** CI takes a moment to announce itself after a push. */
const WAIT_FOR_FIRST_CHECK_MS = 60_000;

/** A quick check can pass before a slow one has announced itself. */
const SETTLING_MS = 30_000;

const ACTIONS_ONLY = 'The token can read only commit statuses and the runs of workflows.';

export interface WaitBudget {
  waitedMs: number;
  limitMs: number;
}

export interface Waiting {
  waitingFor: string;
  isForChecks?: boolean;
  /** The pull request whose checks are waited for. */
  pullRequest?: Receipt['pullRequest'];
}

/** Why the checks can be called neither passed nor failed. */
export interface Unchecked {
  unchecked: string;
}

/** Absent checks never pass, since a repository without CI looks the same as one whose CI is slow to start. */
export function judgeChecks(
  { checks, unreadable, others }: CommitChecks,
  { url, headSha }: { url: string; headSha: string },
  { waitedMs, limitMs }: WaitBudget,
  isRequired: boolean,
): Check | Waiting | Unchecked {
  const name = 'pull-request-checks';
  const head = `${headSha.slice(0, 10)} of ${url}`;
  const failed = checks.filter(({ status }) => status === 'failed');
  if (failed.length) {
    const lines = failed.map((check) => `- ${check.name}: ${check.detail}`);
    return { name, passed: false, detail: [`These checks failed on ${head}:`, ...lines].join('\n') };
  }
  const waiting = (waitingFor: string) => ({ waitingFor, isForChecks: true });
  const unknown = (why: string) => {
    const detail = `The checks on ${head} cannot all be read. ${why}`;
    return isRequired ? { name, passed: false, isFinal: true, detail } : { unchecked: detail };
  };
  const pending = checks
    .filter(({ status }) => status === 'pending')
    .map((check) => (check.isCancelled ? `${check.name} (cancelled)` : check.name))
    .join(', ');
  if (pending && waitedMs < limitMs) return waiting(`Waiting for the checks on ${head}: ${pending}.`);
  if (pending)
    return { name, passed: false, isFinal: true, detail: `These checks on ${head} did not end in time: ${pending}.` };
  if (unreadable.length) return unknown(unreadable.join(' '));
  if (others === 'not-passing') {
    return waitedMs < limitMs
      ? waiting(`Waiting for a check on ${head} that the token cannot read.`)
      : unknown(`The repository's host says that one has not passed. ${ACTIONS_ONLY}`);
  }
  if (others === 'computing' && waitedMs < Math.min(limitMs, SETTLING_MS))
    return waiting(`Waiting for the repository's host to work out the merge state of ${head}.`);
  const mayHaveOthers = others === 'computing' || others === 'unknown';
  if (!checks.length) {
    if (waitedMs < Math.min(limitMs, WAIT_FOR_FIRST_CHECK_MS))
      return waiting(`Waiting for checks to start on ${head}.`);
    if (mayHaveOthers) return unknown(`None was found. ${ACTIONS_ONLY}`);
    const detail = `No check was reported on ${head}.`;
    return isRequired ? { name, passed: false, isFinal: true, detail } : { unchecked: detail };
  }
  const age = Math.max(waitedMs, ...checks.map(({ startedAt }) => Date.now() - startedAt.getTime()));
  if (age < Math.min(limitMs, SETTLING_MS)) return waiting(`Waiting for any further checks to start on ${head}.`);
  const passed = `All ${checks.length} check(s) passed on ${head}.`;
  return { name, passed: true, detail: mayHaveOthers ? `${passed} ${ACTIONS_ONLY}` : passed };
}
