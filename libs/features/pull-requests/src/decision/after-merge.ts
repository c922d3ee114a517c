import type { CommitCheck } from '#sources/port';
import { ABSENT_CHECK_MS, rerunOnce, STUCK_CHECK_MS } from './checks.js';
import { named, namesOf, short, withStatus, type Decision, type Situation } from './situation.js';

/** Watches the base's checks on the commit that our merge made. The next merge into that base waits for them. */
export function afterMerge(situation: Situation): Decision {
  const { pull, memory, base, now, settings } = situation;
  const { baseWatch, revert } = memory;
  const { baseBranch, merge } = pull;
  const by = memory.merging ? 'Parallax' : (merge?.by ?? 'Somebody');
  const merged = `${by} merged it into ${baseBranch}${merge?.sha ? ` as ${short(merge.sha)}` : ''}.`;
  const over = (more: string, details: Partial<Decision> = {}): Decision => ({
    answer: 'over',
    reason: `${merged} ${more}`.trim(),
    ending: { state: 'merged', isFinal: !more },
    ...details,
  });
  if (!baseWatch || !merge?.sha) return over('');

  const ageMs = now - baseWatch.since;
  const watching = over(`Watching the checks of ${baseBranch} on that commit.`, { awaits: 'base', lookIn: 'soon' });
  const isRunning = withStatus(base.atMerge, 'pending').some(({ isCancelled }) => !isCancelled);
  if (isRunning && ageMs < STUCK_CHECK_MS) return { ...watching, takesTurn: true };

  const isAmong = (checks: CommitCheck[]) => (check: CommitCheck) => namesOf(checks).includes(check.name);
  const failedBefore = isAmong(withStatus(base.before, 'failed'));
  const isMended = isAmong(pull.baseSha === merge.sha ? [] : withStatus(base.atTip, 'passed'));
  const broken = withStatus(base.atMerge, 'failed').filter((check) => !failedBefore(check) && !isMended(check));
  const isOpenBefore = isAmong(withStatus(base.before, 'pending').filter(({ isCancelled }) => !isCancelled));
  // The commit before ours may yet fail the same check.
  if (broken.some(isOpenBefore) && ageMs < STUCK_CHECK_MS) return { ...watching, takesTurn: true };
  const rerun = rerunOnce(situation, broken, baseWatch.reruns);
  if (rerun) return { ...watching, action: rerun.action, takesTurn: true };
  if (broken.length) {
    const offer = revert?.url
      ? `${revert.url} reverts it.`
      : (revert?.failure ?? 'A person can revert it, or let merging go on.');
    const red = `${baseBranch} turned red on that commit: ${named(namesOf(broken))}. Merging into it has stopped. ${offer}`;
    // Only the checks of the base's tip wake it, and the verdict also rests on those of two earlier commits.
    return over(red, { answer: 'ask', need: 'broke-base', awaits: 'base', lookIn: 'soon' });
  }
  if (ageMs >= ABSENT_CHECK_MS) return over('');
  // The next merge waits only for checks that the base is known to have.
  if (!base.atMerge.length) return { ...watching, takesTurn: base.before.length > 0 };
  const isIncomplete = !base.before.every(isAmong(base.atMerge));
  return isIncomplete && ageMs < settings.settleSeconds * 1000 ? { ...watching, takesTurn: true } : over('');
}
