import { z } from 'zod';
import { ApiError } from '../api-error.js';
import { allows } from '../grants.js';
import { updateBranch } from '../merging.js';
import { htmlUrl } from '../views.js';
import type { Call, Reply, Routes } from './call.js';

const Merge = z.object({
  sha: z.string().optional(),
  merge_method: z.enum(['merge', 'squash', 'rebase']).default('merge'),
});
const Update = z.object({ expected_head_sha: z.string().optional() });

export const mergeRoutes: Routes = {
  'put /pulls/:number/merge': merge,
  'put /pulls/:number/update-branch': update,
};

function merge(call: Call): Reply {
  const { repo, pull, by } = call;
  call.require('write');
  repo.beforeMerge?.(pull);
  const { sha = pull.headSha, merge_method: method } = call.body(Merge);
  const { mergeQueue, linearHistory } = repo.protectionOf(pull.base);
  const { actual, obstacle } = pull.mergeability;
  const refuse = (message: string) => new ApiError(405, message);
  if (pull.state !== 'open' || actual === 'dirty') throw refuse('Pull Request is not mergeable');
  if (pull.draft) throw refuse('Pull Request is still a draft');
  if (sha !== pull.headSha) throw new ApiError(409, 'Head branch was modified. Review and try the merge again.');
  if (mergeQueue) throw refuse('Changes must be made through the merge queue');
  if (!repo.mergeMethods.includes(method) || (linearHistory && method === 'merge'))
    throw refuse(`The method "${method}" is not allowed on this repository.`);
  if ((obstacle ?? actual === 'behind') && !call.can('admin')) throw refuse(obstacle ?? 'Head branch is out of date');
  pull.merge(by, method);
  return { body: { sha: pull.merged?.sha, merged: true, message: 'Pull Request successfully merged' } };
}

function update(call: Call): Reply {
  const { repo, pull } = call;
  call.require('write');
  const { expected_head_sha: expected = pull.headSha } = call.body(Update);
  if (!allows(call.grant, 'contents', 'write', repo.isPrivate) || (pull.isFork && !pull.maintainerCanModify))
    throw new ApiError(403, "user doesn't have permission to update head repository");
  if (pull.state !== 'open' || expected !== pull.headSha)
    throw new ApiError(422, "expected head sha didn't match current head ref.");
  updateBranch(pull, call.by);
  return { status: 202, body: { message: 'Updating pull request branch.', url: htmlUrl(pull) } };
}
