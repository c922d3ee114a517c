import { truncate } from '#rules';
import { LONGEST_BODY, type Fetcher, type Forge } from '#sources/port';
import type { GithubApi } from '../github-api.js';
import { readEveryCheck } from '../github-ci.js';
import { GithubGraphql } from '../github-graphql.js';
import { LONGEST_TITLE } from '../github-items.js';
import type { GithubProject } from '../github-project.js';
import { requestReviewers } from '../github-reviewers.js';
import { deleteBranch, readBranchTip, readPullsInto } from './branches.js';
import { readCheckLog, rerunCheck } from './check-actions.js';
import { Feedback } from './feedback.js';
import { Merging } from './merging.js';
import { missingToFollow } from './permissions.js';
import { readSnapshot } from './snapshot.js';
import { readSummaries } from './summaries.js';

export function githubForge(api: GithubApi, project: GithubProject, client: Fetcher): Required<Forge> {
  const graphql = new GithubGraphql(api);
  const feedback = new Feedback(api, graphql);
  const merging = new Merging(api, graphql);
  return {
    summaries: (numbers) => readSummaries(api, graphql, numbers),
    snapshot: (number) => readSnapshot(api, graphql, number),
    branchTip: (branch) => readBranchTip(api, branch),
    async checksOf(sha) {
      const { checks, unreadable, isActionsOnly } = await readEveryCheck(api, sha);
      return { checks, unreadable, others: isActionsOnly ? 'unknown' : undefined };
    },
    checkLog: (check) => readCheckLog(api, client, check),
    pullsInto: (branch) => readPullsInto(api, branch),
    missingPermissions: (use) => missingToFollow(api, project, use),

    replyToThread: (number, threadId, reply, signal) => feedback.reply(number, threadId, reply, signal),
    resolveThread: (_number, threadId, signal) => feedback.resolve(threadId, signal),
    requestReviewers: (number, reviewers, signal) => requestReviewers(api, number, reviewers, signal),
    setComment: (number, comment, signal) => feedback.setComment(number, comment, signal),
    async edit(number, { title, body, base }, signal) {
      const fields = {
        title: title && truncate(title, LONGEST_TITLE),
        body: body && truncate(body, LONGEST_BODY),
        base,
      };
      await api.send('PATCH', `${api.repo}/pulls/${number}`, { body: fields, signal });
    },
    markReady: (number, signal) => merging.markReady(number, signal),
    rerunCheck: ({ id }, signal) => rerunCheck(api, id, signal),
    updateBranch: (pull, signal) => merging.updateBranch(pull, signal),
    merge: (wanted, signal) => merging.merge(wanted, signal),
    leaveMergeQueue: (number, signal) => merging.leaveQueue(number, signal),
    deleteBranch: (branch, sha, signal) => deleteBranch(api, branch, sha, signal),
    openRevert: (number, text, signal) => merging.openRevert(number, text, signal),
  };
}
