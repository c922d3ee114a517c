import type { Doubt } from './checks.js';
import { changeRequests, isApproved } from './feedback.js';
import { ask, MINUTE_MS, named, short, wait, type Decision, type Situation } from './situation.js';

/** A base that moves faster than this many updates or merge checks would keep a pull request trying for ever. */
export const MOST_TRIES = 10;

/** An update that the forge has accepted shows within this time. */
const UPDATE_MS = 5 * MINUTE_MS;

/** Merges the base into the branch on the forge, without an agent. `why` is a clause. */
export function update({ pull, memory, now }: Situation, why: string): Decision {
  const { head, activity } = memory;
  const { baseBranch } = pull;
  if (head.refusal?.activity === activity.key) return ask('merge-refused', head.refusal.reason);
  if (!pull.mayPush)
    return ask(
      'cannot-push',
      `Its author must merge ${baseBranch} into it, since ${why} and Parallax may not push to its branch.`,
    );
  if (head.update && now - head.update.at >= UPDATE_MS)
    return ask('merge-refused', `The update from ${baseBranch} was asked for, and has not appeared.`);
  if (head.update?.isSent) return wait(`Waiting for the update from ${baseBranch} to appear.`, { lookIn: 'soon' });
  if (!head.update && head.tries >= MOST_TRIES) return tooBusy(baseBranch);
  const reason = `Merging ${baseBranch} into the branch, since ${why}.`;
  return { answer: 'update', reason, action: { type: 'update' }, lookIn: 'soon' };
}

const tooBusy = (base: string) =>
  ask('merge-refused', `${base} has moved on ${MOST_TRIES} times before this pull request could be merged into it.`);

/** What people have yet to do on the forge before anybody should merge. */
function awaitPeople(situation: Situation, standing: string): Decision | undefined {
  const { pull, memory, settings } = situation;
  const approved = isApproved(situation);
  if (pull.isDraft)
    return wait(`${standing} It is a draft, and waits for a person to mark it ready.`, { need: 'draft' });
  const objectors = changeRequests(situation).map(({ author }) => author);
  if (objectors.length)
    return wait(`${standing} Waiting for a new review by ${named(objectors)}, who asked for changes.`, {
      need: 'review',
    });
  const declined = pull.threads.filter(({ id, isResolved }) => !isResolved && memory.declined.includes(id));
  if (declined.length && !approved) {
    const where = named(declined.map(({ path }) => path));
    const reason = `The agent changed nothing for the comments on ${where}. Waiting for a person to reply, resolve them or approve.`;
    return wait(reason, { need: 'review' });
  }
  if (pull.lacksApprovals)
    return wait(`${standing} Waiting for the approvals that ${pull.baseBranch} demands.`, { need: 'review' });
  if (!approved && settings.merge !== 'green')
    return wait(`${standing} Waiting for a person to review ${short(pull.headSha)}.`, { need: 'review' });
  return undefined;
}

/** For a pull request with nothing left to repair. `doubt` is about checks that are no longer waited for. */
export function towardsMerge(situation: Situation, doubt: Doubt | undefined): Decision {
  const { pull, memory, settings, turns } = situation;
  const { head, activity } = memory;
  const { baseBranch, baseSha, behindBy } = pull;
  const standing = doubt?.overdue ?? (head.areChecksWaived ? 'Its checks were waived.' : 'Its checks are green.');
  const people = awaitPeople(situation, standing);
  if (people) return people;
  const mustUpdate = behindBy > 0 && pull.mustBeUpToDate && !pull.mergeQueue;
  const toBeCurrent = `${baseBranch} takes only branches that are up to date`;
  if (settings.merge === 'never') {
    if (mustUpdate) return update(situation, toBeCurrent);
    return wait(`${standing} It is approved, and waits for a person to merge it.`, { need: 'merge' });
  }

  if (doubt) return ask('no-checks', `${doubt.overdue} It is not merged without them, unless a person lets it go on.`);
  if (memory.unchecked.length && !isApproved(situation))
    return ask(
      'unchecked-work',
      `It is not merged until a person approves it or lets it go on. ${memory.unchecked.join(' ')}`,
    );
  if (head.refusal?.activity === activity.key) return ask('merge-refused', head.refusal.reason);
  if (!baseSha) return ask('merge-refused', `Its base, ${baseBranch}, is gone.`);
  const check = head.mergeCheck?.baseSha === baseSha ? head.mergeCheck : undefined;
  if (check?.result === 'base-fails') {
    const reason = `${baseBranch} itself fails the gate ${named(check.gates)}. Waiting for ${baseBranch} to be mended.`;
    return wait(reason, { need: 'red-base', awaits: 'base' });
  }
  if (turns.brokenBy) {
    const reason = `It is ready, but merging has stopped, since ${baseBranch} turned red on the merge of ${turns.brokenBy}.`;
    return wait(reason, { awaits: 'merge-turn' });
  }
  if (turns.isMergeTaken)
    return wait(`It is ready, and waits for its turn to be merged into ${baseBranch}.`, { awaits: 'merge-turn' });

  // Without gates, only the forge's checks can judge the merge, and they have judged only what the head contains.
  if (mustUpdate || (behindBy > 0 && !memory.hasGates && !pull.mergeQueue)) {
    const updating = update(situation, mustUpdate ? toBeCurrent : 'its checks have not seen the newest base');
    return { ...updating, takesTurn: !updating.need };
  }
  const isGated =
    !memory.hasGates || check?.result === 'passed' || (behindBy === 0 && memory.gatedHead === pull.headSha);
  if (!isGated) {
    if (head.tries >= MOST_TRIES) return tooBusy(baseBranch);
    const reason = `Running the gates on its merge with ${short(baseSha)} of ${baseBranch}.`;
    return wait(reason, { action: { type: 'check-merge' }, takesTurn: true });
  }
  const reason = `Merging ${short(pull.headSha)} into ${baseBranch}.`;
  return { answer: 'merge', reason, action: { type: 'merge', baseSha }, takesTurn: true, lookIn: 'soon' };
}
