import { z } from 'zod';
import { ApiError, notFound } from '../api-error.js';
import type { Job } from '../checks.js';
import type { Call, Reply, Routes } from './call.js';
import { offsetPage } from './paging.js';

const Listing = z.object({ filter: z.enum(['latest', 'all']).default('latest') });

export const checkRoutes: Routes = {
  'get /commits/*ref/check-runs': listCheckRuns,
  'get /commits/*ref/status': getCombinedStatus,
  'get /check-runs/:id': (call) => ({ body: checkRunOf(call).run }),
  'get /check-runs/:id/annotations': (call) =>
    offsetPage(call, checkRunOf(call).annotations, ({ path, line, message }) => ({
      path,
      start_line: line,
      end_line: line,
      annotation_level: 'failure',
      message,
    })),
};

export function checkRunOf(call: Call): Job {
  const job = call.repo.checks.job(Number(call.param('id')));
  if (!job) throw notFound();
  return job;
}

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
  const ref = call.param('ref');
  const sha = call.repo.git.resolve(ref);
  if (!sha) throw new ApiError(422, `No commit found for SHA: ${ref}`);
  return sha;
}
