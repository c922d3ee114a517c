// These functions change the history that they are given, which is a copy until the look that made it is saved.
import type { Run } from '#domain/runs';
import { clipToLine, plainText, sanitizeAgentMarkdown, THREAD_REPLY_KEY, truncate } from '#rules';
import { allCommentsOf, counts } from './feedback.js';
import type { MergeCheckWork, OwedWrite, RoundWork } from './memory.js';
import type { Note } from './remember.js';
import { isHeadLagging, MINUTE_MS, namesOf, short, type Observation } from './situation.js';
import { concernsAboutCi, concernsAboutTestsOnForge } from './weakening.js';

const LONGEST_REPLY = 2000;

/** A push that the forge does not show after this long has been undone by somebody. */
const LONGEST_LAG_MS = 5 * MINUTE_MS;

export type EndedRun = Pick<Run, 'id' | 'status' | 'error' | 'output' | 'summary' | 'findings' | 'endedAt'>;

/** A request that ended without a run was dropped. */
export type WorkEnding = { run: EndedRun } | { droppedFor: string };

const whyFailed = ({ status, error }: EndedRun) =>
  `${status === 'failed' ? 'failed' : 'was canceled'}${error ? `: ${clipToLine(error, 500).replace(/\.$/, '')}` : ''}.`;

export const haveGatesPassed = ({ findings }: Pick<Run, 'findings'>) =>
  !!findings?.gates.length && findings.gates.every(({ exitCode }) => exitCode === 0);

/** Whether the forge shows what the work pushed. A round that was judged before then would be judged by the old diff. */
export function isEndingShown({ pull, memory, rounds, now }: Observation, ending: WorkEnding): boolean {
  if (isHeadLagging(pull)) return false;
  if ('droppedFor' in ending || memory.work?.kind !== 'round' || pull.state !== 'open') return true;
  const { findings, endedAt } = ending.run;
  const isRecent = !!endedAt && now - endedAt.getTime() < LONGEST_LAG_MS;
  const hasPushed = !!findings?.lane?.isPushed && findings.lane.commit !== pull.headSha;
  return !(isRecent && hasPushed && pull.headSha === rounds.at(-1)?.headSha);
}

/** Takes in the end of the round or the merge check in `memory.work`. */
export function noteWorkEnded(seen: Observation, ending: WorkEnding): Note[] {
  const { memory, rounds } = seen;
  const { work } = memory;
  memory.work = null;
  if (!work) return [];
  if ('droppedFor' in ending) {
    if (work.kind === 'round') rounds.pop();
    memory.head.failure = `The request for its ${work.kind === 'round' ? 'round' : 'merge check'} was dropped: ${ending.droppedFor}.`;
    return [];
  }
  return work.kind === 'round' ? noteRound(seen, work, ending.run) : noteMergeCheck(seen, work, ending.run);
}

function noteMergeCheck({ pull, memory }: Observation, work: MergeCheckWork, run: EndedRun): Note[] {
  if (work.headSha !== pull.headSha || pull.state !== 'open' || memory.stopped) return [];
  const { lane, gates = [], merges: [merge] = [] } = run.findings ?? {};
  if (run.status === 'canceled' || (!lane && run.status === 'failed')) {
    memory.head.failure = `The check of its merge ${whyFailed(run)}`;
    return [];
  }
  const failed = gates.filter(({ exitCode }) => exitCode !== 0);
  const own = failed.filter(({ failsOnBase }) => !failsOnBase);
  const isConflict = merge?.status === 'conflict';
  if (!lane || (!gates.length && !isConflict)) {
    memory.hasGates = false;
    return [
      { kind: 'note', text: 'There are no gates to run, so its checks must pass on the newest base.', runId: run.id },
    ];
  }
  const result = isConflict ? 'conflict' : own.length ? 'failed' : failed.length ? 'base-fails' : 'passed';
  memory.head.mergeCheck = { baseSha: lane.base, result, gates: namesOf(own.length ? own : failed), runId: run.id };
  const found = isConflict ? 'It conflicts' : `The gates ${failed.length ? 'failed' : 'passed'} on its merge`;
  return [{ kind: 'note', text: `${found} with ${short(lane.base)} of ${pull.baseBranch}.`, runId: run.id }];
}

function noteRound(seen: Observation, work: RoundWork, run: EndedRun): Note[] {
  const { pull, memory, rounds, now } = seen;
  const round = rounds.at(-1)!;
  const { lane, unchecked = [] } = run.findings ?? {};
  // An agent without a lane pushes for itself, so only the head shows what it did.
  const commit = lane ? (lane.isPushed ? lane.commit : null) : pull.headSha === round.headSha ? null : pull.headSha;
  const isDone = run.status === 'completed';
  round.result = isDone ? (commit ? 'pushed' : 'unchanged') : run.status === 'failed' ? 'failed' : 'canceled';
  round.commit = commit;
  round.endedAt = new Date(now).toISOString();
  const note = (text: string): Note[] => [{ kind: 'round', text: `Round ${round.number} ${text}`, runId: run.id }];

  if (lane?.isPushed) memory.ownHeads.push(lane.commit);
  if (lane?.isPushed && haveGatesPassed(run)) memory.gatedHead = lane.commit;
  if (lane?.isPushed || pull.headSha !== round.headSha) {
    // A run that failed may have pushed an earlier attempt, of which it has no evidence left.
    const aboutTests = lane?.isPushed ? unchecked : concernsAboutTestsOnForge(pull, work.guarded);
    memory.weakened = [...new Set([...memory.weakened, ...aboutTests, ...concernsAboutCi(pull, work.guarded)])];
  }
  if (pull.state !== 'open' && commit && !pull.commits.some(({ sha }) => sha === commit))
    return note(
      `pushed ${short(commit)} after the pull request was ${pull.state}, so that commit is only on the branch.`,
    );
  if (!isDone) {
    memory.head.failure = `Round ${round.number} ${whyFailed(run)}`;
    return note(whyFailed(run));
  }

  const threadIds = work.threads.map(({ id }) => id);
  memory.handled = [...new Set([...memory.handled, ...work.feedbackIds])];
  memory.declined = [...memory.declined.filter((id) => !threadIds.includes(id)), ...(commit ? [] : threadIds)];
  memory.writes.push(...repliesTo(work, run, commit), ...reviewRequests(seen, work, commit));
  return note(commit ? `pushed ${short(commit)}.` : 'changed nothing.');
}

function repliesTo({ id: workId, threads }: RoundWork, run: EndedRun, commit: string | null): OwedWrite[] {
  const lines = [...plainText(run.output ?? '').matchAll(/^\W*THREAD (\d+)[*_]*:[*_]* *(.+)$/gim)];
  return threads.flatMap(({ id: threadId, isByBot }, index): OwedWrite[] => {
    const said = lines.findLast(([, number]) => Number(number) === index + 1)?.[2] ?? run.summary;
    const fact = commit ? `Pushed ${commit} for this review.` : 'Nothing was changed for this.';
    const words = said ? `\n\nThe agent says: ${sanitizeAgentMarkdown(truncate(said, LONGEST_REPLY))}` : '';
    const reply: OwedWrite = { kind: 'reply', threadId, key: THREAD_REPLY_KEY + workId, markdown: fact + words };
    // A person resolves their own thread. A bot does not come back to do that.
    return isByBot && commit ? [reply, { kind: 'resolve', threadId }] : [reply];
  });
}

/** Whoever has reviewed it is asked again, unless the round neither pushed nor answered them. */
function reviewRequests(seen: Observation, { feedbackIds }: RoundWork, commit: string | null): OwedWrite[] {
  const { pull } = seen;
  if (!commit && !feedbackIds.length) return [];
  const given = allCommentsOf({ pull: { ...pull, comments: [] } }).filter((comment) => counts(seen, comment));
  const reviewers = [...new Set(given.map(({ author }) => author))].filter((login) => login !== pull.author);
  return reviewers.length ? [{ kind: 'request-review', reviewers }] : [];
}
