import type { GithubRepo } from './repo.js';
import { timestamp } from './views.js';

const ACTIONS = 'github-actions';
const PASSING = ['success', 'neutral', 'skipped'];

type Result = 'pending' | 'passed' | 'failed';

const resultOf = (state: string | null): Result =>
  !state || state === 'pending' ? 'pending' : PASSING.includes(state) ? 'passed' : 'failed';

type Conclusion =
  'success' | 'failure' | 'neutral' | 'cancelled' | 'skipped' | 'timed_out' | 'action_required' | 'stale';

interface Annotation {
  path: string;
  line: number;
  message: string;
}

export interface NewCheck {
  name: string;
  /** Null while it runs. */
  conclusion: Conclusion | null;
  title?: string;
  summary?: string;
  /** What the job's one step printed. Another App's check has no log. */
  log?: string;
  annotations?: Annotation[];
  /** The workflow that it is a job of. By default, one of its own name. */
  workflow?: string;
  /** The slug of the App that reports it, when that is not GitHub Actions. It then shows in no workflow run. */
  app?: string;
}

export interface NewStatus {
  context: string;
  state: 'pending' | 'success' | 'failure' | 'error';
  description?: string;
}

export interface CheckRunView {
  id: number;
  name: string;
  head_sha: string;
  status: 'in_progress' | 'completed';
  conclusion: Conclusion | null;
  started_at: string | null;
  completed_at: string | null;
  html_url: string;
  output: { title: string | null; summary: string | null; annotations_count: number };
  app: { slug: string };
  check_suite: { id: number };
  pull_requests: object[];
}

/** A check run, with what its view does not show. */
export interface Job {
  run: CheckRunView;
  suite: Suite;
  attempt: number;
  log: string;
  annotations: Annotation[];
}

/** The check runs of one workflow run, or those of another App. */
export interface Suite {
  id: number;
  sha: string;
  app: string;
  /** The name of the workflow or the App. */
  name: string;
  event: string;
  runId: number;
  workflowId: number;
  attempt: number;
  createdAt: string | null;
}

interface StatusView extends Omit<NewStatus, 'description'> {
  id: number;
  description: string | null;
  target_url: string;
  created_at: string | null;
  updated_at: string | null;
}

/** What CI has said about a repository's commits. Check runs and statuses are separate: neither list shows the other. */
export class Checks {
  /** By commit, newest first. */
  private readonly runs = new Map<string, CheckRunView[]>();
  /** By commit, the latest of each context. */
  private readonly statuses = new Map<string, StatusView[]>();
  /** Newest first. */
  private readonly suites: Suite[] = [];
  private readonly jobs = new Map<number, Job>();

  constructor(private readonly repo: GithubRepo) {}

  runsOn(sha: string): CheckRunView[] {
    return this.runs.get(sha) ?? [];
  }

  /** The newest run of each name in each suite. A suite never replaces another. */
  latestOn(sha: string): CheckRunView[] {
    const runs = this.runsOn(sha);
    return runs.filter(
      (run) =>
        run === runs.find(({ name, check_suite: suite }) => name === run.name && suite.id === run.check_suite.id),
    );
  }

  /** Newest first. */
  workflowRuns(): Suite[] {
    return this.suites.filter(({ app }) => app === ACTIONS);
  }

  jobsOf({ id, sha }: Suite): CheckRunView[] {
    return this.latestOn(sha).filter((run) => run.check_suite.id === id);
  }

  job(id: number): Job | undefined {
    return this.jobs.get(id);
  }

  /** Check runs and statuses together. */
  resultsOn(sha: string): { name: string; result: Result }[] {
    return [
      ...this.latestOn(sha).map(({ name, conclusion }) => ({ name, result: resultOf(conclusion) })),
      ...this.combinedStatus(sha).statuses.map(({ context, state }) => ({ name: context, result: resultOf(state) })),
    ];
  }

  /** The newest result of that name. Undefined when there is none. */
  resultOf(sha: string, name: string): Result | undefined {
    return this.resultsOn(sha).find((candidate) => candidate.name === name)?.result;
  }

  allPassOn(sha: string): boolean {
    return this.resultsOn(sha).every(({ result }) => result === 'passed');
  }

  /** Begins the workflow run's next attempt, in which each job that did not pass runs again under a new id. */
  rerunFailed(suite: Suite): void {
    suite.attempt += 1;
    for (const { name } of this.jobsOf(suite).filter(({ conclusion }) => resultOf(conclusion) === 'failed')) {
      this.start(suite, name);
      this.repo.ci.run(suite.sha, name);
    }
  }

  startWorkflow(sha: string, name: string, event = 'pull_request'): Suite {
    return this.startSuite(sha, ACTIONS, name, event);
  }

  /** Finishes the run of that name if one is in progress. Otherwise it is a new run, as after "Re-run". */
  report(sha: string, check: NewCheck): void {
    const { name, conclusion, title, summary, log = '', annotations = [], app = ACTIONS, workflow = name } = check;
    const suiteName = app === ACTIONS ? workflow : app;
    const suite =
      this.suites.find((other) => other.sha === sha && other.app === app && other.name === suiteName) ??
      this.startSuite(sha, app, suiteName, 'pull_request');
    const running = this.jobsOf(suite).find((run) => run.name === name && run.conclusion === null);
    const run = running ?? this.start(suite, name);
    run.output = { title: title ?? null, summary: summary ?? null, annotations_count: annotations.length };
    Object.assign(this.jobs.get(run.id)!, { log, annotations });
    if (conclusion === null) return;
    // A check that is first reported as finished is given a duration of one minute.
    if (!running) run.started_at = timestamp(this.repo.world.clock.seconds() - 60);
    Object.assign(run, { status: 'completed', conclusion, completed_at: this.now() });
    this.repo.publish('check_run', 'completed', `${app}[bot]`, () => ({ check_run: run }));
    this.repo.mergeQueue.advance();
  }

  setStatus(sha: string, { context, state, description }: NewStatus, by: string): void {
    const id = this.repo.world.nextId();
    const status = {
      id,
      context,
      state,
      description: description ?? null,
      target_url: `${this.repo.world.origin}/ci/${id}`,
      created_at: this.now(),
      updated_at: this.now(),
    };
    const others = this.statuses.get(sha)?.filter((other) => other.context !== context) ?? [];
    this.statuses.set(sha, [...others, status]);
    // This event has no action, and names no pull request.
    this.repo.publish('status', undefined, by, () => ({ ...status, sha, name: this.repo.fullName }));
    this.repo.mergeQueue.advance();
  }

  /** A commit with no statuses at all is `pending`. */
  combinedStatus(sha: string): { state: string; statuses: StatusView[] } {
    const statuses = this.statuses.get(sha) ?? [];
    if (statuses.some(({ state }) => state === 'failure' || state === 'error')) return { state: 'failure', statuses };
    const passed = statuses.length > 0 && statuses.every(({ state }) => state === 'success');
    return { state: passed ? 'success' : 'pending', statuses };
  }

  private startSuite(sha: string, app: string, name: string, event: string): Suite {
    const { world } = this.repo;
    const workflowId = this.suites.find((other) => other.name === name)?.workflowId ?? world.nextId();
    const suite = {
      id: world.nextId(),
      runId: world.nextId(),
      workflowId,
      attempt: 1,
      sha,
      app,
      name,
      event,
      createdAt: this.now(),
    };
    this.suites.unshift(suite);
    return suite;
  }

  private start(suite: Suite, name: string): CheckRunView {
    const { world, fullName } = this.repo;
    const id = world.nextId();
    const run: CheckRunView = {
      id,
      name,
      head_sha: suite.sha,
      status: 'in_progress',
      conclusion: null,
      started_at: this.now(),
      completed_at: null,
      html_url: `${world.origin}/${fullName}/runs/${id}`,
      output: { title: null, summary: null, annotations_count: 0 },
      app: { slug: suite.app },
      check_suite: { id: suite.id },
      pull_requests: this.repo.openPulls
        // GitHub names no pull request from a fork here.
        .filter(({ headSha, isFork }) => headSha === suite.sha && !isFork)
        .map(({ pullId, number, head, base, baseSha }) => ({
          id: pullId,
          number,
          head: { ref: head, sha: suite.sha },
          base: { ref: base, sha: baseSha },
        })),
    };
    this.jobs.set(id, { run, suite, attempt: suite.attempt, log: '', annotations: [] });
    this.runs.set(suite.sha, [run, ...this.runsOn(suite.sha)]);
    this.repo.publish('check_run', 'created', `${suite.app}[bot]`, () => ({ check_run: run }));
    return run;
  }

  private now(): string | null {
    return timestamp(this.repo.world.clock.seconds());
  }
}
