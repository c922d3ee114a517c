import { z } from 'zod';
import { ApiError, notFound } from '../api-error.js';
import type { Job, Suite } from '../checks.js';
import type { GithubRepo } from '../repo.js';
import { timestamp } from '../views.js';
import type { Call, Reply, Routes } from './call.js';
import { checkRunOf } from './checks.js';
import { offsetPage } from './paging.js';

const Listing = z.object({ head_sha: z.string().optional() });

/** A workflow run ends with the first of these that one of its jobs has. */
const CONCLUSIONS = ['failure', 'timed_out', 'action_required', 'cancelled', 'success', 'neutral', 'skipped'];

const LOG_LINK_SECONDS = 60;

export const actionRoutes: Routes = {
  'get /actions/runs': listRuns,
  'get /actions/runs/:run/jobs': listJobs,
  'get /actions/runs/:run': (call) => ({ body: runView(call.repo, runOf(call)) }),
  'post /actions/runs/:run/rerun-failed-jobs': rerunFailedJobs,
  'get /actions/jobs/:id': (call) => ({ body: jobView(jobOf(call)) }),
  'get /actions/jobs/:id/logs': redirectToLog,
};

function runOf(call: Call): Suite {
  const run = call.repo.checks.workflowRuns().find(({ runId }) => String(runId) === call.param('run'));
  if (!run) throw notFound();
  return run;
}

/** Another App's check run is no job. */
function jobOf(call: Call): Job {
  const job = checkRunOf(call);
  if (!call.repo.checks.workflowRuns().includes(job.suite)) throw notFound();
  return job;
}

function rerunFailedJobs(call: Call): Reply {
  const { checks } = call.repo;
  call.require('write');
  const run = runOf(call);
  if (checks.jobsOf(run).some(({ conclusion }) => !conclusion))
    throw new ApiError(403, 'This workflow is already running');
  checks.rerunFailed(run);
  return { status: 201, body: {} };
}

/** The job's one step stands between those that Actions adds, and every line has a time. */
function redirectToLog(call: Call): Reply {
  const { storage, clock } = call.world;
  const { run, log } = jobOf(call);
  if (!run.conclusion) throw notFound();
  const lines = [
    '##[group]Run actions/checkout',
    '##[endgroup]',
    `##[group]Run ${run.name}`,
    '##[endgroup]',
    ...log.split('\n'),
    ...(run.conclusion === 'failure' ? ['##[error]Process completed with exit code 1.'] : []),
    'Post job cleanup.',
  ];
  const time = timestamp(clock.seconds())?.replace('Z', '.0000000Z');
  const name = `job-${run.id}.txt`;
  storage.put(name, Buffer.from(`\uFEFF${lines.map((line) => `${time} ${line}\n`).join('')}`));
  return { status: 302, headers: { location: storage.linkTo(name, LOG_LINK_SECONDS) } };
}

function listRuns(call: Call): Reply {
  const { head_sha: sha } = call.query(Listing);
  const runs = call.repo.checks.workflowRuns().filter((run) => run.sha === (sha ?? run.sha));
  const { body, headers } = offsetPage(call, runs, (run) => runView(call.repo, run));
  return { body: { total_count: runs.length, workflow_runs: body }, headers };
}

function listJobs(call: Call): Reply {
  const { checks } = call.repo;
  const jobs = checks.jobsOf(runOf(call));
  const { body, headers } = offsetPage(call, jobs, ({ id }) => jobView(checks.job(id)!));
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
    run_attempt: run.attempt,
    status: isOver ? 'completed' : jobs.length ? 'in_progress' : 'queued',
    conclusion: isOver ? CONCLUSIONS.find((first) => jobs.some(({ conclusion }) => conclusion === first)) : null,
    html_url: `${repo.world.origin}/${repo.fullName}/actions/runs/${run.runId}`,
    created_at: times[0],
    run_started_at: times[0],
    updated_at: times.at(-1),
  };
}

/** A job has the id of its check run. It has steps, and not the check run's output. */
function jobView({ run, suite, attempt }: Job): object {
  const { id, name, head_sha, status, conclusion, started_at, completed_at, html_url } = run;
  const steps = [{ number: 1, name: `Run ${name}`, status, conclusion }];
  return {
    id,
    run_id: suite.runId,
    run_attempt: attempt,
    name,
    head_sha,
    status,
    conclusion,
    started_at,
    completed_at,
    html_url,
    steps,
  };
}
