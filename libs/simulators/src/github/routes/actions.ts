import { z } from 'zod';
import { notFound } from '../api-error.js';
import type { CheckRunView, Suite } from '../checks.js';
import type { GithubRepo } from '../repo.js';
import type { Call, Reply, Routes } from './call.js';
import { offsetPage } from './paging.js';

const Listing = z.object({ head_sha: z.string().optional() });

/** A workflow run ends with the first of these that one of its jobs has. */
const CONCLUSIONS = ['failure', 'timed_out', 'action_required', 'cancelled', 'success', 'neutral', 'skipped'];

export const actionRoutes: Routes = {
  'get /actions/runs': listRuns,
  'get /actions/runs/:run/jobs': listJobs,
};

function listRuns(call: Call): Reply {
  const { head_sha: sha } = call.query(Listing);
  const runs = call.repo.checks.workflowRuns().filter((run) => run.sha === (sha ?? run.sha));
  const { body, headers } = offsetPage(call, runs, (run) => runView(call.repo, run));
  return { body: { total_count: runs.length, workflow_runs: body }, headers };
}

function listJobs(call: Call): Reply {
  const { checks } = call.repo;
  const run = checks.workflowRuns().find(({ runId }) => String(runId) === call.param('run'));
  if (!run) throw notFound();
  const jobs = checks.jobsOf(run);
  const { body, headers } = offsetPage(call, jobs, jobView);
  return { body: { total_count: jobs.length, jobs: body }, headers };
}

function runView(repo: GithubRepo, run: Suite): object {
  const jobs = repo.checks.jobsOf(run);
  const isOver = jobs.length > 0 && jobs.every(({ conclusion }) => conclusion);
  const times = [run.createdAt, ...jobs.flatMap((job) => [job.started_at, job.completed_at ?? run.createdAt])].sort();
  return {
    id: run.runId,
    name: run.name,
    workflow_id: run.workflowId,
    check_suite_id: run.id,
    head_sha: run.sha,
    event: run.event,
    status: isOver ? 'completed' : jobs.length ? 'in_progress' : 'queued',
    conclusion: isOver ? CONCLUSIONS.find((first) => jobs.some(({ conclusion }) => conclusion === first)) : null,
    html_url: `${repo.world.origin}/${repo.fullName}/actions/runs/${run.runId}`,
    created_at: times[0],
    run_started_at: times[0],
    updated_at: times.at(-1),
  };
}

/** A job has the id of its check run. It has steps, and not the check run's output. */
function jobView({ id, name, head_sha, status, conclusion, started_at, completed_at, html_url }: CheckRunView): object {
  const steps = [{ number: 1, name: `Run ${name}`, status, conclusion }];
  return { id, name, head_sha, status, conclusion, started_at, completed_at, html_url, steps };
}
