import { z } from 'zod';
import { ApiError, notFound } from '../api-error.js';
import { DEFAULT_BRANCH } from '../git/git.js';
import type { Call, Reply, Routes } from './call.js';
import { offsetPage } from './paging.js';

const NewRef = z.object({ ref: z.string().startsWith('refs/heads/'), sha: z.string() });

export const branchRoutes: Routes = {
  'get /git/ref/heads/*branch': (call) => ({ body: refView(call.param('branch'), tipOf(call)) }),
  'post /git/refs': createBranch,
  'delete /git/refs/heads/*branch': deleteBranch,
  'get /branches/*branch': getBranch,
  'get /rules/branches/*branch': listRules,
  'get /compare/*range': compare,
};

const refView = (branch: string, sha: string) => ({ ref: `refs/heads/${branch}`, object: { type: 'commit', sha } });

function tipOf(call: Call): string {
  const sha = call.repo.git.tip(call.param('branch'));
  if (!sha) throw notFound();
  return sha;
}

function createBranch(call: Call): Reply {
  const { git } = call.repo;
  call.require('write');
  const { ref, sha } = call.body(NewRef);
  const branch = ref.slice('refs/heads/'.length);
  if (git.tip(branch)) throw new ApiError(422, 'Reference already exists');
  if (!git.commits.has(sha)) throw new ApiError(422, 'Object does not exist');
  git.setBranch(branch, sha, call.by);
  return { status: 201, body: refView(branch, sha) };
}

/** Pull requests from or into the branch are closed, not retargeted. */
function deleteBranch(call: Call): Reply {
  const { repo } = call;
  const branch = call.param('branch');
  call.require('write');
  if (!repo.git.tip(branch)) throw new ApiError(422, 'Reference does not exist');
  if (branch === DEFAULT_BRANCH || repo.isProtected(branch)) throw new ApiError(422, 'Cannot delete this branch');
  repo.git.setBranch(branch, undefined, call.by);
  return { status: 204 };
}

/** This shows the names of classic protection's checks, and none of its other demands. */
function getBranch(call: Call): Reply {
  const { repo } = call;
  const name = call.param('branch');
  const { kind, checks } = repo.protectionOf(name);
  const contexts = kind === 'classic' ? checks : [];
  const required = {
    enforcement_level: contexts.length ? 'non_admins' : 'off',
    contexts,
    checks: contexts.map((context) => ({ context, app_id: null })),
  };
  const protection = { enabled: repo.isProtected(name) && kind === 'classic', required_status_checks: required };
  return { body: { name, commit: { sha: tipOf(call) }, protected: repo.isProtected(name), protection } };
}

function listRules(call: Call): Reply {
  const { kind, checks, upToDate, approvals, resolvedThreads, linearHistory, mergeQueue } = call.repo.protectionOf(
    call.param('branch'),
  );
  const rules = [
    checks.length && {
      type: 'required_status_checks',
      parameters: {
        required_status_checks: checks.map((context) => ({ context })),
        strict_required_status_checks_policy: upToDate,
      },
    },
    (approvals || resolvedThreads) && {
      type: 'pull_request',
      parameters: { required_approving_review_count: approvals, required_review_thread_resolution: resolvedThreads },
    },
    linearHistory && { type: 'required_linear_history' },
    mergeQueue && { type: 'merge_queue' },
  ];
  return offsetPage(call, kind === 'ruleset' ? rules.filter(Boolean) : []);
}

function compare(call: Call): Reply {
  const { git } = call.repo;
  const [base, head] = call
    .param('range')
    .split('...')
    .map((ref) => git.resolve(ref));
  if (!base || !head) throw notFound();
  const [ahead, behind] = [git.between(base, head).length, git.between(head, base).length];
  const status = ahead ? (behind ? 'diverged' : 'ahead') : behind ? 'behind' : 'identical';
  return { body: { status, ahead_by: ahead, behind_by: behind, total_commits: ahead } };
}
