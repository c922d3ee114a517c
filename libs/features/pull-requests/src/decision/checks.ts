import type { CommitCheck } from '#sources/port';
import type { Rerun } from './memory.js';
import { MINUTE_MS, named, namesOf, short, wait, withStatus, type Decision, type Situation } from './situation.js';

/** A repair waits this long for a first check, so that its failure goes in the same round. */
export const FIRST_CHECK_MS = MINUTE_MS;

/** A check that has not appeared by then is taken to be absent. */
export const ABSENT_CHECK_MS = 10 * MINUTE_MS;

/** A check that is still pending by then is taken to be stuck. */
export const STUCK_CHECK_MS = 180 * MINUTE_MS;

/** A check that was restarted shows its old result for a moment, but not for this long. */
const RESTART_MS = 5 * MINUTE_MS;

/** Why the checks are neither green nor red. `deadlineMs` counts from when the head was first seen. */
export interface Doubt {
  kind: 'pending' | 'absent' | 'unreadable';
  waiting: string;
  overdue: string;
  deadlineMs: number;
}

export function doubtAboutChecks({ pull, memory, now }: Situation): Doubt | undefined {
  const { checks, unreadable, others } = pull.checks;
  const head = short(pull.headSha);
  if (memory.head.areChecksWaived) return undefined;
  const pending = withStatus(checks, 'pending').map(({ name, isCancelled }) =>
    isCancelled ? `${name} (cancelled)` : name,
  );
  if (others === 'not-passing' || others === 'computing') pending.push('others that the token cannot read');
  if (pending.length) {
    const waiting = `Waiting for the checks on ${head}: ${named(pending)}.`;
    const overdue = `These checks on ${head} have not passed in three hours: ${named(pending)}.`;
    return { kind: 'pending', waiting, overdue, deadlineMs: STUCK_CHECK_MS };
  }
  if (unreadable.length) {
    const overdue = `The checks on ${head} cannot all be read. ${unreadable.join(' ')}`;
    return { kind: 'unreadable', waiting: overdue, overdue, deadlineMs: 0 };
  }
  // A check of an earlier head may rightly be skipped on this one, so it is only waited for.
  const isEarly = now - memory.head.seenAt < ABSENT_CHECK_MS;
  const usual = isEarly ? memory.checkNames.filter((name) => !namesOf(checks).includes(name)) : [];
  const missing = [...pull.missingChecks, ...usual];
  if (!missing.length && checks.length) return undefined;
  const which = missing.length ? `: ${named(missing)}` : '';
  const waiting = `Waiting for checks to appear on ${head}${which}.`;
  const overdue = missing.length
    ? `Required checks have not appeared on ${head}${which}.`
    : `No check has appeared on ${head}.`;
  return { kind: 'absent', waiting, overdue, deadlineMs: ABSENT_CHECK_MS };
}

/** Gives each failed check one more try on its commit, and waits for that to show. */
export function rerunOnce(
  { now, canRerun }: Situation,
  failed: CommitCheck[],
  reruns: readonly Rerun[],
): Decision | undefined {
  const rerunOf = ({ name }: CommitCheck) => reruns.find((rerun) => rerun.name === name);
  const isUnchanged = (check: CommitCheck, status: Rerun['status']) => {
    const rerun = rerunOf(check);
    return rerun?.id === check.id && rerun.status === status && now - rerun.at < RESTART_MS;
  };
  const checks = failed.filter(
    (check) => canRerun && check.canRerun && (!rerunOf(check) || isUnchanged(check, 'planned')),
  );
  if (checks.length) {
    const reason = `Running ${named(namesOf(checks))} again, to tell a flake from a fault.`;
    return { answer: 'rerun', reason, action: { type: 'rerun', checks }, lookIn: 'soon' };
  }
  const restarting = failed.filter((check) => isUnchanged(check, 'sent'));
  return restarting.length
    ? wait(`Waiting for ${named(namesOf(restarting))} to start again.`, { lookIn: 'soon' })
    : undefined;
}

/** Gives CI or a person some time to run a failed check again, where Parallax cannot. A second failure ends the wait. */
export function awaitOutsideRerun({ memory, settings, now }: Situation, failed: CommitCheck[]): Decision | undefined {
  const leftMs = ({ at }: Rerun) => at + settings.rerunSeconds * 1000 - now;
  const awaited = memory.head.reruns.filter(
    (rerun) => rerun.status === 'awaited' && leftMs(rerun) > 0 && failed.some(({ id }) => id === rerun.id),
  );
  if (!awaited.length) return undefined;
  const reason = `${named(namesOf(awaited))} failed. Waiting a while for it to be run again, since Parallax cannot do that and it may be a flake.`;
  return wait(reason, { lookIn: Math.max(...awaited.map(leftMs)), awaits: 'base' });
}

/** The head's failed checks, by whose fault they are. */
export function failuresOf({ pull, memory, base, now }: Situation) {
  const failed = withStatus(pull.checks.checks, 'failed');
  const has = (checks: CommitCheck[], status: CommitCheck['status'], { name }: CommitCheck) =>
    namesOf(withStatus(checks, status)).includes(name);
  const wasBaseRed = (check: CommitCheck) =>
    memory.head.excused.includes(check.name) || has(base.before, 'failed', check);
  const isInTime = now - memory.head.seenAt < STUCK_CHECK_MS;

  const ofBase = failed.filter((check) => has(base.atTip, 'failed', check));
  const rest = failed.filter((check) => !ofBase.includes(check));
  const isBaseRunning = (check: CommitCheck) =>
    base.atTip.some(({ name, status, isCancelled }) => name === check.name && status === 'pending' && !isCancelled);
  // A base that has moved is not mended just because the check that it failed has yet to appear on its new tip.
  const isYetToAppear = (check: CommitCheck) =>
    wasBaseRed(check) && !namesOf(base.atTip).includes(check.name) && now - memory.baseTip.seenAt < ABSENT_CHECK_MS;
  const undecided = rest.filter((check) => (isInTime && isBaseRunning(check)) || isYetToAppear(check));
  const ofOldBase = rest.filter((check) => !undecided.includes(check) && pull.behindBy > 0 && wasBaseRed(check));
  const own = rest.filter((check) => !undecided.includes(check) && !ofOldBase.includes(check));
  return { ofBase, undecided, ofOldBase, own };
}
