import type { Workplace } from '../run/checkpoint.js';
import type { Git } from '../git/git.js';
import { isMerged, mergeRegardless } from '../git/history.js';
import { refs } from '../git/refs.js';
import { withScratch, type Job } from '../job.js';
import { listed, short } from '../words.js';
import { branchNameOf } from './destination.js';

/** A commit's id, and then what a rebase leaves as it is. */
const IDENTITY = '--format=%H %ae %at %s';

const split = (line: string) => ({ id: line.slice(0, line.indexOf(' ')), identity: line.slice(line.indexOf(' ')) });

/** The commits of `theirs` that `commit` has neither as they are nor as copies. */
async function droppedFrom({ repository: { git } }: Job, theirs: string, commit: string, target: string) {
  if (await git.contains(commit, theirs)) return [];
  const [before, after] = await Promise.all([theirs, commit].map((tip) => git.mergeBase(tip, target)));
  if (before && after && (await isMerged(git, before, theirs, after))) return [];
  // Only a rebase onto a newer base has a reason to leave out merges, and to change a commit's patch.
  const isRebased = !!after && !(await git.contains(theirs, after));
  const log = async (...range: string[]) =>
    (await git.lines(['log', IDENTITY, ...(isRebased ? ['--no-merges'] : []), ...range, '--'])).map(split);
  const marks = new Set([
    ...(await git.lines(['cherry', commit, theirs])),
    ...(await git.lines(['cherry', theirs, commit])),
  ]);
  const hasNoCopy = ({ id }: { id: string }) => !marks.has(`- ${id}`);
  const changed = isRebased ? (await log(commit, '--not', theirs, target)).filter(hasNoCopy) : [];
  return (await log(`${commit}..${theirs}`)).filter(hasNoCopy).flatMap(({ id, identity }) => {
    const index = changed.findIndex((copy) => copy.identity === identity);
    if (index >= 0) changed.splice(index, 1);
    return index >= 0 ? [] : id;
  });
}

/** The commits that others pushed to the lane's branch, and that `commit` lacks. */
export async function othersCommitsLacking(job: Job, commit: string, target: string): Promise<string[]> {
  const theirs = await job.repository.git.commitOf(refs.foreign(job.order.key));
  return theirs ? droppedFrom(job, theirs, commit, target) : [];
}

/** Whether `commit` has commits that a force-push took off the remote's branch, when it moved from `last` to `head`. */
export async function hasRemovedCommits(
  git: Git,
  commit: string,
  { last, head, target }: Record<'last' | 'head' | 'target', string>,
) {
  const shared = await git.mergeBase(commit, last);
  return !!shared && !(await git.contains(head, shared)) && !(await git.contains(target, shared));
}

/** Why `commit` may not replace the head of the remote's branch, in words that tell an agent what to do. */
export async function whyOthersCommitsAreLost(job: Job, place: Workplace, commit: string): Promise<string | undefined> {
  const { git } = job.repository;
  const { destination, previousHead: last, target = place.base } = place;
  const head = destination?.head;
  if (!head) return undefined;
  const name = branchNameOf(destination);
  if (last && (await hasRemovedCommits(git, commit, { last, head, target })))
    return `The work has commits that somebody removed from ${name}. Put only your own commits on top of ${head}.`;
  if (job.order.round && !(await git.contains(commit, head)))
    return `The work lacks or rewrites commits of ${name}, which is never pushed by force. Put your changes in new commits on top of ${head}.`;

  const dropped = await othersCommitsLacking(job, commit, target);
  if (!dropped.length) return undefined;
  return `The work drops or alters commits that others pushed to ${name}: ${listed(dropped.map(short))}. Restore them: git merge ${head}`;
}

/**
 * What the files would be without the agent's work: `base`, with the commits that others pushed. Compared with that, a
 * person's change to a protected file is not held against the agent.
 */
export async function withoutOwnWork(job: Job, place: Workplace, base: string): Promise<string> {
  const { order, repository } = job;
  const { git } = repository;
  const theirs = place.target ? place.base : await git.commitOf(refs.foreign(order.key));
  if (!theirs || order.readOnly || (await git.contains(base, theirs))) return base;
  if (await git.contains(theirs, base)) return theirs;
  return withScratch(job, theirs, (scratch) => mergeRegardless(scratch, base));
}
