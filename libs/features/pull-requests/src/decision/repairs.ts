import { counted } from '#wording';
import { isRepeat } from './feedback.js';
import { ask, named, namesOf, wait, type Blockers, type Decision, type Situation } from './situation.js';

/** Stands among a round's failed checks for the gates that fail on the merge with the base. */
const MERGE_GATES = 'the gates on the merge';

export const hasAny = ({ checks, threads, reviews, hasConflict, mergeCheck }: Blockers) =>
  checks.length + threads.length + reviews.length > 0 || hasConflict || !!mergeCheck;

export const checkNamesIn = ({ checks, mergeCheck }: Blockers) => [
  ...namesOf(checks),
  ...(mergeCheck ? [MERGE_GATES] : []),
];

export function describeBlockers(
  { checks, threads, reviews, hasConflict, mergeCheck }: Blockers,
  base: string,
): string {
  const parts = [
    checks.length && `the failed ${checks.length > 1 ? 'checks' : 'check'} ${named(namesOf(checks))}`,
    threads.length && counted(threads.length, 'review thread'),
    reviews.length && `the changes that ${named(reviews.map(({ author }) => author))} asked for`,
    hasConflict && `a conflict with ${base}`,
    mergeCheck && `the gates that fail once ${base} is merged (${named(mergeCheck.gates)})`,
  ];
  return new Intl.ListFormat('en').format(parts.filter((part) => typeof part === 'string'));
}

/** A conflict at a new head is a new conflict. A check gets two rounds in a row, since a first repair often uncovers a second fault. */
function haveComeBack(situation: Situation, blockers: Blockers): boolean {
  const { pull, memory, rounds } = situation;
  const { threads, reviews, hasConflict } = blockers;
  const names = checkNamesIn(blockers);
  const [last, beforeLast] = rounds.slice(memory.historyFrom).reverse();
  const isOnlyRepeats = threads.every((thread) => isRepeat(situation, thread));
  if (!last || !isOnlyRepeats || (reviews.length && !threads.length)) return false;
  const hadThem = (round = last) => names.every((name) => round.checks.includes(name));
  if (last.headSha === pull.headSha) return hadThem() && (!hasConflict || last.hadConflict);
  return !hasConflict && (!names.length || (!!beforeLast && hadThem() && hadThem(beforeLast)));
}

/** What to do about blockers that only a change to the branch can clear. */
export function onBlockers(situation: Situation, blockers: Blockers): Decision {
  const { pull, memory, rounds, settings, turns, agentPushes } = situation;
  const what = describeBlockers(blockers, pull.baseBranch);
  if (!pull.mayPush || (pull.isFork && !agentPushes)) {
    const why = pull.isFork ? 'Its branch is in a fork, which Parallax may not push to' : 'Its branch is gone';
    return ask('cannot-push', `${why}, so its author must deal with ${what}.`);
  }
  if (rounds.length - memory.budgetFrom >= settings.maxRounds)
    return ask(
      'rounds-spent',
      `It has had ${counted(rounds.length, 'round')}, and maxRounds allows no more. Left to deal with: ${what}.`,
    );
  if (haveComeBack(situation, blockers))
    return ask('same-blockers', `The agent has tried, and the same came back: ${what}.`);
  if (blockers.hasConflict && (turns.isConflictTaken || turns.isMergeTaken)) {
    const reason = `It conflicts with ${pull.baseBranch}. Another pull request goes first, since its merge could undo the repair.`;
    return wait(reason, { awaits: 'conflict-turn' });
  }
  return {
    answer: 'repair',
    reason: `Round ${rounds.length + 1} deals with ${what}.`,
    action: { type: 'repair', blockers },
  };
}
