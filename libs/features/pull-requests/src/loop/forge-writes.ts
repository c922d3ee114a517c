// These functions change the memory that they are given. Each write is safe to repeat, so a crash before the save does no harm.
import { messageOf, STATUS_COMMENT_KEY } from '#rules';
import { TrackerError, type PullSnapshot } from '#sources/port';
import type { Memory, OwedWrite } from '../decision/memory.js';
import { rerunsIn, type Note } from '../decision/remember.js';
import { named, short, type Action, type Observation } from '../decision/situation.js';
import type { Pass } from './pass.js';

const note = (text: string): Note[] => [{ kind: 'note', text }];

/** A write that the forge refuses for good is noted and given up, so that it does not stop all that follows. */
async function unlessRefused(what: string, write: () => Promise<Note[]>): Promise<Note[]> {
  try {
    return await write();
  } catch (error) {
    if (!(error instanceof TrackerError) || error.kind !== 'permanent' || error.status === 401) throw error;
    return note(`Could not ${what}: ${messageOf(error)}`);
  }
}

/** Does what was decided. Returns true if its result is worth a look at once. */
export async function act({ forge, signal }: Pass, seen: Observation, action: Action): Promise<boolean> {
  const { pull, memory, settings } = seen;
  const { number, headSha, baseBranch } = pull;
  const { head } = memory;
  const refuse = (what: string, why: string) =>
    (head.refusal = { activity: memory.activity.key, reason: `${what} was refused. ${why}` });
  if (action.type === 'rerun') {
    for (const check of action.checks) {
      const { outcome } = await forge.rerunCheck!(check, signal);
      const rerun = rerunsIn(memory).find(({ name }) => name === check.name)!;
      if (outcome !== 'busy') rerun.status = outcome === 'started' ? 'sent' : 'refused';
    }
    return (
      rerunsIn(memory).some(({ status }) => status === 'refused') &&
      !rerunsIn(memory).some(({ status }) => status === 'planned')
    );
  }
  if (action.type === 'update') {
    const result = await forge.updateBranch({ number, headSha }, signal);
    if (result.outcome === 'refused') refuse(`The update from ${baseBranch}`, result.reason);
    if (result.outcome === 'conflict')
      head.mergeCheck = { baseSha: pull.baseSha!, result: 'conflict', gates: [], runId: null };
    // A head that has moved may be the result of an earlier attempt whose reply was lost.
    const isComing = result.outcome === 'started' || result.outcome === 'head-moved';
    head.update = isComing && head.update ? { ...head.update, isSent: true } : null;
    return result.outcome !== 'up-to-date';
  }
  if (action.type !== 'merge') return false;
  // The gates have judged the merge with this very tip.
  const isCurrent = (await forge.branchTip(baseBranch)) === action.baseSha;
  const result = isCurrent
    ? await forge.merge({ number, headSha, baseBranch, method: settings.mergeMethod }, signal)
    : undefined;
  if (result?.outcome === 'refused') refuse('The merge', result.reason);
  if (result?.outcome === 'queued') memory.merging!.isQueued = true;
  else if (result?.outcome === 'merged') memory.merging!.isConfirmed = true;
  else memory.merging = null;
  return !!result && result.outcome !== 'undecided' && result.outcome !== 'head-moved';
}

/** The children go first, since a forge closes a pull request whose base is deleted. */
async function removeBranch(
  { forge, signal }: Pass,
  { headBranch, headSha, baseBranch }: PullSnapshot,
): Promise<Note[]> {
  const children = await forge.pullsInto(headBranch);
  for (const child of children) await forge.edit(child, { base: baseBranch }, signal);
  const result = await forge.deleteBranch(headBranch, headSha, signal);
  const fate = {
    deleted: 'was deleted',
    moved: 'is kept, since it has newer commits',
    'in-use': 'is kept, since it is in use',
  }[result];
  const moved = children.length
    ? note(`${named(children.map((child) => `#${child}`))} now go into ${baseBranch}.`)
    : [];
  return [...moved, ...note(`The branch ${headBranch} ${fate}.`)];
}

async function perform(pass: Pass, pull: PullSnapshot, memory: Memory, write: OwedWrite): Promise<Note[]> {
  const { forge, signal } = pass;
  switch (write.kind) {
    case 'reply':
      await forge.replyToThread(pull.number, write.threadId, write, signal);
      return [];
    case 'resolve':
      await forge.resolveThread?.(pull.number, write.threadId, signal);
      return [];
    case 'request-review': {
      const { refused } =
        pull.state === 'open'
          ? await forge.requestReviewers(pull.number, write.reviewers, signal)
          : { refused: write.reviewers };
      const asked = write.reviewers.filter((login) => !refused.includes(login));
      return asked.length ? note(`Asked ${named(asked)} to review it again.`) : [];
    }
    case 'remove-branch':
      return removeBranch(pass, pull);
    case 'revert': {
      const sha = short(pull.merge?.sha ?? pull.headSha);
      if (!forge.openRevert) throw new TrackerError('permanent', `This forge cannot do that. Revert ${sha} with git.`);
      const body = `This reverts ${pull.url}, since the checks of its base failed on ${sha}.`;
      const { url } = await forge.openRevert(pull.number, { title: `Revert #${pull.number}`, body }, signal);
      memory.revert = { url };
      return note(`Opened ${url}, which reverts it.`);
    }
  }
}

const DOING: Record<OwedWrite['kind'], string> = {
  reply: 'reply in a thread',
  resolve: 'resolve a thread',
  'request-review': 'ask for a review',
  'remove-branch': 'remove the branch',
  revert: 'open a revert',
};

/** Makes the first write that is owed, and forgets it. */
export async function performFirstWrite(pass: Pass, pull: PullSnapshot, memory: Memory): Promise<Note[]> {
  const write = memory.writes[0]!;
  const notes = await unlessRefused(DOING[write.kind], () => perform(pass, pull, memory, write));
  memory.writes.shift();
  if (write.kind === 'revert' && !memory.revert?.url) memory.revert = { url: null, failure: notes[0]?.text };
  return notes;
}

export async function setStatusComment({ forge, signal }: Pass, pull: PullSnapshot, markdown: string): Promise<Note[]> {
  if (pull.comments.some(({ ownKey, body }) => ownKey === STATUS_COMMENT_KEY && body.trim() === markdown)) return [];
  return unlessRefused('write the status comment', async () => {
    await forge.setComment(pull.number, { key: STATUS_COMMENT_KEY, markdown }, signal);
    return [];
  });
}
