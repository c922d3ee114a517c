import { z } from 'zod';
import { ApiError } from '../api-error.js';
import type { Call, Reply, Routes } from './call.js';
import { offsetPage } from './paging.js';

const Listing = z.object({ filter: z.enum(['latest', 'all']).default('latest') });

export const checkRoutes: Routes = {
  'get /commits/*ref/check-runs': listCheckRuns,
  'get /commits/*ref/status': getCombinedStatus,
};

function listCheckRuns(call: Call): Reply {
  const { filter } = call.query(Listing);
  const { checks } = call.repo;
  const runs = filter === 'all' ? checks.runsOn(shaOf(call)) : checks.latestOn(shaOf(call));
  const { body, headers } = offsetPage(call, runs);
  return { body: { total_count: runs.length, check_runs: body }, headers };
}

function getCombinedStatus(call: Call): Reply {
  const sha = shaOf(call);
  const { state, statuses } = call.repo.checks.combinedStatus(sha);
  const { body, headers } = offsetPage(call, statuses);
  return { body: { state, sha, total_count: statuses.length, statuses: body }, headers };
}

function shaOf(call: Call): string {
  // A branch name can hold slashes, so it arrives in segments.
  const ref = [call.request.params.ref].flat().join('/');
  const sha = call.repo.git.resolve(ref);
  if (!sha) throw new ApiError(422, `No commit found for SHA: ${ref}`);
  return sha;
}
