import { afterMerge } from './after-merge.js';
import {
  ABSENT_CHECK_MS,
  awaitOutsideRerun,
  doubtAboutChecks,
  failuresOf,
  FIRST_CHECK_MS,
  rerunOnce,
  STUCK_CHECK_MS,
  type Doubt,
} from './checks.js';
import { awaitedReviewers, newChangeRequests, openThreads } from './feedback.js';
import { towardsMerge, update } from './merging.js';
import { foreignCommits } from './pushes.js';
import { hasAny, onBlockers } from './repairs.js';
import {
  ask,
  isHeadLagging,
  MINUTE_MS,
  named,
  namesOf,
  short,
  wait,
  type Blockers,
  type Decision,
  type Situation,
} from './situation.js';

/** A forge names the pusher of a commit within this time, if it ever does. */
const UNKNOWN_PUSHER_MS = 2 * MINUTE_MS;

/** A forge works out within seconds whether a pull request conflicts, so a person is told after this long. */
const UNKNOWN_MERGEABILITY_MS = 10 * MINUTE_MS;

/** Says what to do with a pull request, and why. It is pure, and the dispatcher, `explain` and the API all show its answer. */
export function decide(situation: Situation): Decision {
  return whenOver(situation) ?? whileBusy(situation) ?? whenHeld(situation) ?? judge(situation);
}

function whenOver(situation: Situation): Decision | undefined {
  const { pull, memory, itemEnding } = situation;
  const over = (state: 'closed' | 'stopped', reason: string): Decision => ({
    answer: 'over',
    reason,
    ending: { state, isFinal: true },
  });
  if (pull.state === 'merged') return afterMerge(situation);
  if (pull.state === 'closed') return over('closed', 'It was closed without being merged.');
  // A forge may read from a copy that lags, and the merge may already have closed the item.
  if (memory.merging?.isConfirmed) return wait('Waiting for the merge to show.', { lookIn: 'soon', takesTurn: true });
  if (memory.stopped) return over('stopped', memory.stopped);
  return itemEnding ? over('stopped', `${itemEnding}, so the pull request is left as it is.`) : undefined;
}

function whileBusy({ pull, progress, obstacle }: Situation): Decision | undefined {
  // Nothing tells of a change in a line, so a request that waits there is looked at now and then.
  if (progress)
    return wait(progress.text, {
      lookIn: progress.hasEnded || isHeadLagging(pull) ? 'soon' : progress.isInLine ? 5 * MINUTE_MS : undefined,
    });
  if (obstacle) return wait(obstacle);
  return isHeadLagging(pull) ? wait('Waiting for the latest push to show.', { lookIn: 'soon' }) : undefined;
}

function whenHeld(situation: Situation): Decision | undefined {
  const { memory, now } = situation;
  const foreign = foreignCommits(situation);
  const strangers = foreign.flatMap(({ by }) => by ?? []);
  if (foreign.length && !strangers.length && now - memory.head.seenAt < UNKNOWN_PUSHER_MS)
    return wait('Waiting to learn who pushed the latest commits.', { lookIn: 'soon' });
  // All reasons are given together, since a person who lets it go on answers for all of them.
  const commits = named(foreign.map(({ sha }) => short(sha)));
  const pushed = strangers.length
    ? `${named(strangers)} pushed ${commits}, and has no trusted role.`
    : `The forge does not say who pushed ${commits}.`;
  const reason = [
    foreign.length && pushed,
    memory.weakened.length && `A repair changed existing tests or CI. ${memory.weakened.join(' ')}`,
    memory.head.failure,
  ]
    .filter(Boolean)
    .join(' ');
  if (!reason) return undefined;
  return ask(foreign.length ? 'stranger-pushed' : memory.weakened.length ? 'weakened-tests' : 'round-failed', reason);
}

function blockersOf(situation: Situation, checks: Blockers['checks']): Blockers {
  const { pull, memory } = situation;
  const check = memory.head.mergeCheck?.baseSha === pull.baseSha ? memory.head.mergeCheck : null;
  return {
    checks,
    threads: openThreads(situation),
    reviews: newChangeRequests(situation),
    hasConflict: pull.mergeability === 'conflicting' || check?.result === 'conflict',
    mergeCheck: check?.result === 'failed' ? check : null,
  };
}

/** Waits until all that could be a blocker is known, so that one round gets them all and no merge overtakes one. */
function whileArriving(situation: Situation, blockers: Blockers, doubt: Doubt | undefined): Decision | undefined {
  const { memory, settings, now } = situation;
  const until = (time: number, reason: string) => (time > now ? wait(reason, { lookIn: time - now }) : undefined);
  const { seenAt, workSeenAt } = memory.head;
  // CI does not run on a branch that conflicts, and a repair need not wait long for a check that may never come.
  const patienceMs = blockers.hasConflict ? 0 : FIRST_CHECK_MS;
  const checksDeadlineMs = doubt?.kind === 'absent' && hasAny(blockers) ? patienceMs : doubt?.deadlineMs;
  const reviewers = awaitedReviewers(situation);
  const reviewDeadline = reviewers.length ? workSeenAt + settings.waitForSeconds * 1000 : 0;
  return (
    (doubt && until(seenAt + (checksDeadlineMs ?? 0), doubt.waiting)) ??
    until(reviewDeadline, `Waiting for a review by ${named(reviewers)}.`) ??
    until(memory.activity.at + settings.settleSeconds * 1000, 'Waiting a moment for more checks and feedback.') ??
    awaitMergeability(situation)
  );
}

function awaitMergeability({ pull, memory, now }: Situation): Decision | undefined {
  if (pull.mergeability !== 'unknown' || !pull.baseSha) return undefined;
  if (now - Math.max(memory.head.seenAt, memory.baseTip.seenAt) < UNKNOWN_MERGEABILITY_MS)
    return wait(`Waiting to learn whether it conflicts with ${pull.baseBranch}.`, { lookIn: 'soon' });
  const reason = `The forge still does not say whether it conflicts with ${pull.baseBranch}. Look at it there.`;
  return wait(reason, { need: 'merge', lookIn: UNKNOWN_MERGEABILITY_MS });
}

function judge(situation: Situation): Decision {
  const { pull, memory, now, settings } = situation;
  const { baseBranch } = pull;
  const { ofBase, undecided, ofOldBase, own } = failuresOf(situation);
  const blockers = blockersOf(situation, own);
  const doubt = doubtAboutChecks(situation);
  const isStillWanted = !hasAny(blockers) && !(memory.merging && settings.merge === 'never');
  if (pull.mergeQueue?.isQueued && isStillWanted)
    return wait(`It is in the merge queue of ${baseBranch}.`, { staysQueued: true });

  const arriving = whileArriving(situation, blockers, doubt);
  if (arriving) return arriving;
  if (undecided.length) {
    const reason = `${named(namesOf(undecided))} failed. Waiting to see whether it fails on ${baseBranch} too.`;
    const deadlines = [memory.head.seenAt + STUCK_CHECK_MS, memory.baseTip.seenAt + ABSENT_CHECK_MS];
    return wait(reason, { awaits: 'base', lookIn: Math.min(...deadlines.filter((time) => time > now)) - now });
  }
  if (ofOldBase.length && !blockers.hasConflict)
    return update(situation, `${baseBranch} failed ${named(namesOf(ofOldBase))} too and has moved on`);
  const rerun = rerunOnce(situation, own, memory.head.reruns) ?? awaitOutsideRerun(situation, own);
  if (rerun) return rerun;
  if (hasAny(blockers)) return onBlockers(situation, blockers);
  if (ofBase.length) {
    const reason = `${baseBranch} fails ${named(namesOf(ofBase))} too, so no round is spent on it. Waiting for ${baseBranch} to be mended.`;
    return wait(reason, { need: 'red-base', awaits: 'base' });
  }
  return towardsMerge(situation, doubt);
}
