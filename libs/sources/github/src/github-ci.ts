import { cleanText } from '#rules';
import type { CommitCheck, TrackerError } from '#sources/port';
import { CONDITIONAL, ifAvailable, type Call, type GithubApi } from './github-api.js';
import type { Schemas } from './github-items.js';

type WorkflowRun = Schemas['workflow-run'];

/** A check run, a job, a workflow run or a commit status. */
export interface CiResult {
  /** A job has the id of its check run, so a failure is the same one whichever way it is read. */
  id: string;
  name: string;
  /** Null while it runs. */
  conclusion: string | null;
  said: string;
  url: string;
  startedAt: Date;
  endedAt: Date;
  /** It is a job of GitHub Actions. */
  isJob?: boolean;
}

export interface CiReport {
  results: CiResult[];
  /** Why a kind of result could not be read. */
  unreadable: string[];
  /** Set when Actions' runs were read instead of check runs, so the checks of other Apps are not among the results. */
  isActionsOnly: boolean;
  hasSupersededRuns: boolean;
}

const PASSED = ['success', 'neutral', 'skipped'];

/** A cancelled run says nothing of the commit, so it is pending until a later one replaces it. */
export function statusOf(conclusion: string | null): CommitCheck['status'] {
  if (!conclusion || conclusion === 'pending' || conclusion === 'cancelled') return 'pending';
  return PASSED.includes(conclusion) ? 'passed' : 'failed';
}

export const toCheck = ({ id, name, conclusion, said, url, startedAt, isJob = false }: CiResult): CommitCheck => ({
  id,
  name,
  status: statusOf(conclusion),
  isCancelled: conclusion === 'cancelled',
  canRerun: isJob,
  startedAt,
  detail: `${said} ${url}`.trim(),
});

export const ciPathsFor = ({ repo }: GithubApi, sha: string) => ({
  checkRuns: `${repo}/commits/${sha}/check-runs?per_page=100`,
  workflowRuns: `${repo}/actions/runs?head_sha=${sha}&per_page=100`,
  statuses: `${repo}/commits/${sha}/status?per_page=100`,
});

type Text = string | null | undefined;

function toResult(
  id: string,
  name: string,
  conclusion: string | null,
  said: Text,
  url: Text,
  began: Text,
  ended: Text,
) {
  return {
    id,
    name: cleanText(name),
    conclusion,
    said: cleanText(said ?? ''),
    url: cleanText(url ?? ''),
    startedAt: new Date(began ?? Date.now()),
    endedAt: new Date(ended ?? 0),
  };
}

function workflowResult(run: WorkflowRun): CiResult {
  const id = `workflow ${run.id} ${run.run_attempt ?? 1}`;
  return toResult(id, run.name ?? run.path, run.conclusion, '', run.html_url, run.run_started_at, run.updated_at);
}

export type EveryCheck = Omit<CiReport, 'results'> & { checks: CommitCheck[] };

/** Reads as much as a merge needs: passed jobs by their names, and workflows whose next job has not appeared. */
export async function readEveryCheck(api: GithubApi, sha: string): Promise<EveryCheck> {
  const { results, ...report } = await readCi(api, sha, {}, true);
  return { ...report, checks: results.map(toCheck) };
}

/** Reads a commit's CI results. `options` do not apply to check runs, which some tokens can never read. */
export async function readCi(api: GithubApi, sha: string, options: Call = {}, isThorough = false): Promise<CiReport> {
  const call = { ...options, ...CONDITIONAL };
  const paths = ciPathsFor(api, sha);
  const unreadable: string[] = [];
  const noteWhy = (error: TrackerError) => {
    ifAvailable(error);
    unreadable.push(error.permission ? `The token lacks "${error.permission}".` : error.message);
    return [];
  };

  const checkRuns = await api.all<Schemas['check-run']>(paths.checkRuns, 'check_runs', CONDITIONAL).catch(ifAvailable);
  const workflowRuns = checkRuns
    ? []
    : await api.all<WorkflowRun>(paths.workflowRuns, 'workflow_runs', call).catch(noteWhy);
  const current = currentWorkflowRuns(workflowRuns);
  const results = checkRuns ? await checkRunResults(api, sha, checkRuns, isThorough) : [];
  for (const run of current) results.push(...(await jobResults(api, run, isThorough)));

  const statuses = await api.all<Schemas['simple-commit-status']>(paths.statuses, 'statuses', call).catch(noteWhy);
  for (const { id, context, state, description, target_url, created_at, updated_at } of statuses)
    results.push(toResult(`status ${id}`, context, state, description, target_url, created_at, updated_at));
  return { results, unreadable, isActionsOnly: !checkRuns, hasSupersededRuns: current.length < workflowRuns.length };
}

async function checkRunResults(
  api: GithubApi,
  sha: string,
  runs: CheckRun[],
  isThorough: boolean,
): Promise<CiResult[]> {
  // A check run does not name its workflow, which matters only when one has ended without passing.
  const mayBeSuperseded = runs.some(
    ({ app, conclusion }) => app?.slug === 'github-actions' && conclusion && !PASSED.includes(conclusion),
  );
  const workflowRuns =
    mayBeSuperseded || isThorough
      ? ((await api
          .all<WorkflowRun>(ciPathsFor(api, sha).workflowRuns, 'workflow_runs', CONDITIONAL)
          .catch(ifAvailable)) ?? [])
      : [];
  // The run that replaces another may have no job yet, and one that is under way may be between two jobs.
  const jobless = currentWorkflowRuns(workflowRuns).filter((workflow) => {
    const jobs = runs.filter(({ check_suite: suite }) => suite?.id === workflow.check_suite_id);
    return !jobs.length || (!workflow.conclusion && jobs.every(({ conclusion }) => conclusion));
  });
  return [
    ...currentCheckRuns(runs, workflowRuns).map((run) => ({
      ...toResult(
        `run ${run.id}`,
        run.name,
        run.conclusion,
        run.output.title,
        run.html_url,
        run.started_at,
        run.completed_at,
      ),
      isJob: run.app?.slug === 'github-actions',
    })),
    ...jobless.map(workflowResult),
  ];
}

/** Jobs have the names of their check runs, so `checkName` works with any token. Only a thorough read has a passed run's jobs. */
async function jobResults(api: GithubApi, run: WorkflowRun, isThorough: boolean): Promise<CiResult[]> {
  const status = statusOf(run.conclusion);
  if (status === 'passed' && !isThorough) return [workflowResult(run)];
  const path = `${api.repo}/actions/runs/${run.id}/jobs?per_page=100`;
  const jobs = (await api.all<Schemas['job']>(path, 'jobs', CONDITIONAL).catch(ifAvailable)) ?? [];
  const results = jobs.map((job) => {
    const step = job.steps?.find(({ conclusion }) => statusOf(conclusion) === 'failed');
    const said = step && `The step "${step.name}" failed.`;
    const { id, name, conclusion, html_url: url, started_at: began, completed_at: ended } = job;
    return { ...toResult(`run ${id}`, name, conclusion, said, url, began, ended), isJob: true };
  });
  // A run can fail before any job starts, or be waiting to start its next.
  return results.some(({ conclusion }) => statusOf(conclusion) === status)
    ? results
    : [...results, workflowResult(run)];
}

// GitHub keeps every run that a commit has had. These rules leave out those that a later run has replaced.

type CheckRun = Schemas['check-run'];

/** A run that was skipped has tested nothing, so it replaces nothing. */
const ranAfter = (later: CheckRun | WorkflowRun, run: CheckRun | WorkflowRun) =>
  later.id > run.id && later.conclusion !== 'skipped';

/** A later run of the same workflow replaces a run that was cancelled, or that the same kind of event started. */
function currentWorkflowRuns(runs: WorkflowRun[]): WorkflowRun[] {
  const replaces = (later: WorkflowRun, run: WorkflowRun) =>
    later.workflow_id === run.workflow_id &&
    ranAfter(later, run) &&
    (run.conclusion === 'cancelled' || (later.event === run.event && later.head_branch === run.head_branch));
  return runs.filter((run) => !runs.some((later) => replaces(later, run)));
}

/**
 * A later check run of the same name and suite replaces a check run. So does the replacement of its workflow run. If
 * that is unknown, another suite replaces only a cancelled one, since two workflows may have jobs of one name.
 */
function currentCheckRuns(runs: CheckRun[], workflowRuns: WorkflowRun[]): CheckRun[] {
  const current = currentWorkflowRuns(workflowRuns);
  return runs.filter((run) => {
    const suiteId = run.check_suite?.id;
    const sameName = runs.filter(({ name, app }) => name === run.name && app?.slug === run.app?.slug);
    if (sameName.some((later) => later.id > run.id && later.check_suite?.id === suiteId)) return false;
    const workflowRun = workflowRuns.find(({ check_suite_id: id }) => id === suiteId);
    if (workflowRun) return current.includes(workflowRun);
    return run.conclusion !== 'cancelled' || !sameName.some((later) => ranAfter(later, run));
  });
}
