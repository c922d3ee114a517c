import type { Forge, MissingPermission } from '#sources/port';
import { refusalToPost } from '../gitea-access.js';
import type { GiteaApi } from '../gitea-api.js';
import { requestReviewers } from '../gitea-reviews.js';
import { readChecks } from '../gitea-statuses.js';
import { deleteBranch, readBranch, readBranchTip, readPullsInto } from './branches.js';
import { readCheckLog } from './check-logs.js';
import { Feedback } from './feedback.js';
import { MergeChecks } from './mergeability.js';
import { Merging } from './merging.js';
import { readSnapshot } from './snapshot.js';
import { Summaries } from './summaries.js';

async function missingToFollow(api: GiteaApi, { merges }: { merges: boolean }): Promise<MissingPermission[]> {
  const { full_name: name, default_branch: base, permissions } = await api.locate();
  const missing: MissingPermission[] = [];
  const scope = (await refusalToPost(api, 'pulls'))?.permission;
  if (scope) {
    const consequence = 'Pull requests cannot be opened, updated or merged, and their threads get no reply.';
    missing.push({ permission: scope, consequence, blocksRoutes: true });
  }
  if (!permissions?.push) {
    const consequence = 'Pull requests cannot be merged or updated, and branches are not deleted.';
    missing.push({ permission: `Write access to the code of ${name}`, consequence, blocksRoutes: merges });
  } else if (merges && (await readBranch(api, base))?.user_can_merge === false) {
    const consequence = `Pull requests cannot be merged into ${base}.`;
    missing.push({ permission: `A place on the merge allowlist of ${base}`, consequence, blocksRoutes: true });
  }
  return missing;
}

/** Gitea's API cannot resolve a thread, run a check again or open a revert, and Gitea has no merge queue. */
export function giteaForge(api: GiteaApi): Forge {
  const mergeChecks = new MergeChecks(api);
  const summaries = new Summaries(api, mergeChecks);
  const feedback = new Feedback(api);
  const merging = new Merging(api, mergeChecks);
  const located = <Result>(act: () => Promise<Result>) => api.locate().then(act);
  return {
    summaries: (numbers) => summaries.read(numbers),
    snapshot: (number) => readSnapshot(api, summaries, feedback, number),
    branchTip: (branch) => located(() => readBranchTip(api, branch)),
    checksOf: (sha) => located(() => readChecks(api, sha)),
    checkLog: (check) => located(() => readCheckLog(api, check)),
    pullsInto: (branch) => located(() => readPullsInto(api, branch)),
    missingPermissions: (use) => missingToFollow(api, use),

    replyToThread: (number, threadId, reply, signal) => located(() => feedback.reply(number, threadId, reply, signal)),
    requestReviewers: (number, reviewers, signal) => located(() => requestReviewers(api, number, reviewers, signal)),
    setComment: (number, comment, signal) => located(() => feedback.setComment(number, comment, signal)),
    edit: (number, fields, signal) => merging.edit(number, fields, signal),
    markReady: (number, signal) => merging.markReady(number, signal),
    updateBranch: (pull, signal) => merging.updateBranch(pull, signal),
    merge: (wanted, signal) => merging.merge(wanted, signal),
    deleteBranch: (branch, sha, signal) => deleteBranch(api, branch, sha, signal),
  };
}
