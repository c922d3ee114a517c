import { LaneError } from './errors.js';
import { isMerged, merge } from './git/history.js';
import { fetchBase, obtain, type Base } from './git/remote.js';
import { signOwnCommits } from './git/signing.js';
import { withScratch, type Job } from './job.js';
import { listed, short } from './words.js';

/** The fresh base with the parents' results in it. The same inputs give the same commit, so another means staleness. */
export async function wantedBase(job: Job): Promise<Base> {
  const { order, repository, signal } = job;
  const { git } = repository;
  const base = await fetchBase(repository, signal);
  let { commit } = base;

  for (const parent of order.parents ?? []) {
    await obtain(repository, parent, signal);
    if (await git.contains(commit, parent.commit)) continue;
    if (await git.contains(parent.commit, commit)) {
      commit = parent.commit;
      continue;
    }
    const into: string = commit;
    const date = `@${await git.run(['log', '-1', '--format=%ct', into, parent.commit, '--'])} +0000`;
    const merged = await withScratch(job, into, (scratch) =>
      merge(scratch, into, parent.commit, `Merge the result of ${parent.ref}`, date),
    );
    // Squashed into the base and built upon there, its work conflicts with its own later form.
    if (merged.conflicts && (await isMerged(git, parent.base, parent.commit, into))) continue;
    if (merged.conflicts)
      throw new LaneError(
        `The result of ${parent.ref} (${short(parent.commit)} on ${parent.branch}) conflicts with ${base.branch}` +
          `${into === base.commit ? '' : ' and the results before it'}, in: ${listed(merged.conflicts)}.`,
      );
    commit = order.readOnly ? merged.commit : await signOwnCommits(job, merged.commit, [into, parent.commit]);
  }
  return { branch: base.branch, commit };
}
