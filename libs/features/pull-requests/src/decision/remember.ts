// These functions change the history that they are given, which is a copy until the look that made it is saved.
import type { CommitCheck } from '#sources/port';
import type { Hold } from './answers.js';
import { failuresOf } from './checks.js';
import { allCommentsOf, counts, feedbackId } from './feedback.js';
import { newHead, type History, type Memory, type MergeCheckWork, type Rerun, type RoundWork } from './memory.js';
import { mayPush } from './pushes.js';
import { checkNamesIn } from './repairs.js';
import { digestOf, namesOf, short, withStatus, type Decision, type Observation, type Situation } from './situation.js';
import { guardedFilesOf } from './weakening.js';

/** A turn only saves work, so one that is held this long lapses, and cannot keep the other pull requests waiting. */
export const LONGEST_TURN_MS = 60 * 60_000;

export const isTurnHeld = (since: number | null, now: number) => since !== null && now - since < LONGEST_TURN_MS;

/** A line for the timeline. */
export interface Note {
  kind: 'round' | 'flake' | 'note';
  text: string;
  runId?: string | undefined;
}

/** Takes in what the forge shows now. */
export function noteSnapshot(seen: Observation): Note[] {
  const { pull, memory, now } = seen;
  if (pull.headSha !== memory.head.sha) noteNewHead(seen);
  if (pull.mergeability !== 'unknown') memory.isConflicting = pull.mergeability === 'conflicting';
  const { checks } = pull.checks;
  if (checks.length) memory.checkNames = [...new Set([...memory.checkNames, ...namesOf(checks)])];
  const key = digestOf([
    [pull.headSha, pull.baseBranch, pull.isDraft, pull.lacksApprovals, memory.isConflicting],
    checks.map(({ id, status }) => `${id} ${status}`).sort(),
    allCommentsOf(seen).flatMap((comment) => (counts(seen, comment) ? comment.id : [])),
    pull.reviews.flatMap(({ id, verdict }) => (verdict === 'dismissed' ? id : [])),
    pull.threads.flatMap(({ id, isResolved }) => (isResolved ? id : [])),
  ]);
  if (key !== memory.activity.key) memory.activity = { key, at: now };
  if (pull.baseSha !== memory.baseTip.sha) memory.baseTip = { sha: pull.baseSha, seenAt: now };
  for (const { name, id, canRerun } of withStatus(checks, 'failed'))
    if (!canRerun && !memory.head.reruns.some((rerun) => rerun.name === name))
      memory.head.reruns.push({ name, id, at: now, status: 'awaited' });
  // After the clock was set back, no wait counts from a time that is yet to come.
  memory.activity.at = Math.min(memory.activity.at, now);
  memory.head.seenAt = Math.min(memory.head.seenAt, now);
  memory.head.workSeenAt = Math.min(memory.head.workSeenAt, now);
  memory.baseTip.seenAt = Math.min(memory.baseTip.seenAt, now);
  for (const rerun of memory.head.reruns) rerun.at = Math.min(rerun.at, now);
  noteMerging(seen);
  return noteFlakes(seen, checks);
}

function noteNewHead(seen: Observation): void {
  const { pull, memory, now } = seen;
  const before = memory.head;
  const { parents = [], pushedBy } = pull.commits.find(({ sha }) => sha === pull.headSha) ?? {};
  const pusher = pushedBy ?? (pull.isFork ? pull.author : null);
  const isOurUpdate =
    before.update && parents.length === 2 && parents[0] === before.sha && (!pusher || mayPush(seen, pusher));
  memory.head = newHead(pull.headSha, now);
  memory.isConflicting = false;
  if (!isOurUpdate) return;
  const { workSeenAt, tries, areChecksWaived } = before;
  Object.assign(memory.head, { sameWork: [...before.sameWork, before.sha], workSeenAt, tries, areChecksWaived });
  memory.ownHeads.push(pull.headSha);
}

/** Finds out what became of a merge that was sent. */
function noteMerging({ pull, memory }: Observation): void {
  const { merging } = memory;
  if (!merging) return;
  if (pull.state === 'merged') {
    if (merging.headSha !== pull.headSha) memory.merging = null;
    return;
  }
  if (merging.isConfirmed) return;
  if (pull.mergeQueue?.isQueued) return void (merging.isQueued = true);
  memory.merging = null;
  if (!merging.isQueued || merging.headSha !== pull.headSha) return;
  const why = pull.mergeQueue?.lastRemoval?.reason;
  const reason = `The merge queue of ${pull.baseBranch} dropped it${why ? `: ${why}` : ''}.`;
  memory.head.refusal = { activity: memory.activity.key, reason };
}

function noteFlakes({ pull, memory, flakes, now }: Observation, checks: CommitCheck[]): Note[] {
  const hasPassed = ({ name, id, status }: Rerun) => {
    const same = checks.filter((check) => check.name === name);
    return (
      status !== 'flake' &&
      same.length > 0 &&
      same.every((check) => check.status === 'passed') &&
      !same.some((check) => check.id === id)
    );
  };
  return memory.head.reruns.filter(hasPassed).map((rerun) => {
    rerun.status = 'flake';
    flakes.push({ check: rerun.name, sha: pull.headSha, at: new Date(now).toISOString() });
    return { kind: 'flake', text: `${rerun.name} is flaky: it failed on ${short(pull.headSha)}, and then passed.` };
  });
}

/** The list that a rerun belongs in: the head's, or after our merge that of the merge's commit. */
export const rerunsIn = (memory: Memory) => memory.baseWatch?.reruns ?? memory.head.reruns;

/** Records what is about to be done, before any of it is. Returns the round or merge check to ask for, if there is one. */
export function noteDecision(
  situation: Situation,
  decision: Decision,
  workId: string,
): RoundWork | MergeCheckWork | undefined {
  const { pull, memory, rounds, now } = situation;
  const { head } = memory;
  const { action } = decision;
  noteTurns(situation, decision);
  head.excused = [...new Set([...head.excused, ...namesOf(failuresOf(situation).ofBase)])];
  if (decision.ending?.state === 'stopped') memory.stopped = decision.reason;
  if (decision.ending?.isFinal) memory.baseWatch = null;
  // Once nothing waits for the checks of earlier heads, those of this head are the ones to expect.
  if (decision.need && withStatus(pull.checks.checks, 'passed').length) memory.checkNames = namesOf(pull.checks.checks);

  const work = { id: workId, activity: memory.activity.key };
  switch (action?.type) {
    case 'rerun':
      for (const { name, id } of action.checks)
        if (!rerunsIn(memory).some((rerun) => rerun.name === name))
          rerunsIn(memory).push({ name, id, at: now, status: 'planned' });
      return undefined;
    case 'update':
      if (!head.update) Object.assign(head, { update: { at: now, isSent: false }, tries: head.tries + 1 });
      return undefined;
    case 'merge':
      memory.merging = { headSha: pull.headSha, baseSha: action.baseSha, isQueued: false };
      return undefined;
    case 'check-merge':
      head.tries++;
      return { ...work, kind: 'merge-check', headSha: pull.headSha };
    case 'repair': {
      const { threads, reviews, hasConflict } = action.blockers;
      rounds.push({
        number: rounds.length + 1,
        reason: decision.reason,
        headSha: pull.headSha,
        checks: checkNamesIn(action.blockers),
        hadConflict: hasConflict,
        runIds: [],
        result: null,
        commit: null,
        startedAt: new Date(now).toISOString(),
        endedAt: null,
      });
      return {
        ...work,
        kind: 'round',
        feedbackIds: [
          ...threads.flatMap(({ comments }) => comments.map((comment) => feedbackId('thread', comment))),
          ...reviews.map((review) => feedbackId('review', review)),
        ],
        threads: threads.map(({ id, comments }) => ({
          id,
          isByBot: comments.every(({ isBot, ownKey }) => isBot || ownKey),
        })),
        guarded: guardedFilesOf(pull),
      };
    }
    case undefined:
      return undefined;
  }
}

/** A turn is kept through the waits that end by themselves, such as for the checks after an update. */
function noteTurns({ memory, now, obstacle, progress }: Situation, decision: Decision): void {
  const { turns } = memory;
  const { answer, action, need, awaits, takesTurn, staysQueued } = decision;
  const isMoving = answer !== 'over' && !need && !obstacle && !progress?.isStalled;
  const next = (since: number | null, takes: boolean, keeps: boolean) =>
    isTurnHeld(since, now) && (takes || keeps) ? since : takes ? now : null;
  const takesConflictTurn = action?.type === 'repair' && action.blockers.hasConflict;
  turns.merge = next(turns.merge, !!takesTurn, isMoving && answer !== 'repair' && !awaits && !staysQueued);
  turns.conflict = next(turns.conflict, takesConflictTurn, isMoving && awaits !== 'base');
}

/** Forgets a request that was withdrawn before it started. It costs no round. */
export function noteWithdrawn({ memory, rounds }: History): Note {
  const isRound = memory.work?.kind === 'round';
  if (isRound) rounds.pop();
  else memory.head.tries = Math.max(0, memory.head.tries - 1);
  memory.work = null;
  return {
    kind: 'note',
    text: `The ${isRound ? 'round' : 'merge check'} was withdrawn before it started, since things have changed.`,
  };
}

/** A person lets a held pull request go on, at the head that they saw. */
export function noteResumed({ memory, rounds }: History, hold: Hold): void {
  const { head } = memory;
  switch (hold) {
    case 'stranger-pushed':
    case 'weakened-tests':
    case 'round-failed':
      if (hold === 'stranger-pushed') memory.vouchedHeads.push(head.sha);
      if (head.failure) memory.historyFrom = rounds.length;
      memory.weakened = [];
      head.failure = null;
      return;
    case 'rounds-spent':
      memory.budgetFrom = rounds.length;
      memory.historyFrom = rounds.length;
      return;
    case 'same-blockers':
      memory.historyFrom = rounds.length;
      return;
    case 'unchecked-work':
      memory.unchecked = [];
      return;
    case 'no-checks':
      head.areChecksWaived = true;
      return;
    case 'merge-refused':
      Object.assign(head, { refusal: null, update: null, tries: 0 });
      return;
    case 'broke-base':
      memory.baseWatch = null;
  }
}
