import { setTimeout as sleep } from 'node:timers/promises';
import { Option } from 'commander';
import type { OneWorkflowRunDto, StepAttemptDto, WorkflowRunDetailDto, WorkflowRunDto } from '#sdk';
import { nameOfActor } from '#wording';
import { limitHint } from '../../words.js';
import type { Session, Verb } from '../helpers/verb.js';

const POLL_MS = 500;

const WAIT = 'follow it to its end, and exit 1 unless it completes';

const STATUSES: WorkflowRunDto['status'][] = ['running', 'waiting', 'completed', 'failed', 'rejected', 'canceled'];

function noteOn({ commandLine }: Session, attempt: StepAttemptDto): string | null {
  const { status, gateId, by, note, backTo, error, summary, waitingFor } = attempt;
  if (status === 'waiting') return `Read it, and answer: ${commandLine(`gate show ${gateId}`)}`;
  if (by) return `by ${nameOfActor(by)}${note ? `: ${note}` : ''}`;
  return [backTo && `Back to "${backTo}".`, error ?? summary ?? waitingFor].filter(Boolean).join(' ') || null;
}

function describe(session: Session, run: WorkflowRunDetailDto): string[] {
  const { out } = session;
  return [
    out.fields({
      'Workflow run': run.id,
      Workflow: `${run.name} (${run.workflowId}, version ${run.version})`,
      Title: run.title,
      Status: run.status,
      Started: `${out.ago(run.createdAt)}, by ${nameOfActor(run.startedBy)}`,
      Error: run.error ?? false,
    }),
    out.table(
      run.attempts,
      [
        ['step', (attempt) => attempt.step],
        ['round', (attempt) => attempt.round],
        ['status', (attempt) => attempt.status],
        ['took', (attempt) => out.duration(attempt.startedAt, attempt.endedAt)],
        ['run', (attempt) => attempt.runId],
      ],
      (attempt) => noteOn(session, attempt),
    ),
  ];
}

async function endOf(session: Session, id: string): Promise<WorkflowRunDetailDto> {
  const told: string[] = [];
  for (; ; await sleep(POLL_MS)) {
    const { workflowRun } = await session.retrying(() => session.api.getWorkflowRun({ path: { id } }));
    if (workflowRun.endedAt) return workflowRun;
    workflowRun.attempts.forEach((attempt, index) => {
      const line = [`${attempt.step}: ${attempt.status}.`, noteOn(session, attempt)].filter(Boolean).join(' ');
      if (told[index] !== line) session.out.note((told[index] = line));
    });
  }
}

async function start(session: Session, id: string, options: { input?: string; title?: string; wait?: boolean }) {
  const body = { input: options.input, title: options.title };
  return follow(session, await session.api.startWorkflow({ path: { id }, body }), options);
}

async function retry(session: Session, id: string, options: { wait?: boolean }) {
  return follow(session, await session.api.retryWorkflowRun({ path: { id } }), options);
}

async function follow(session: Session, started: OneWorkflowRunDto, options: { wait?: boolean }) {
  const { out, commandLine } = session;
  const runId = started.workflowRun.id;
  if (!options.wait)
    return out.result(started, () => `Started ${runId}. See: ${commandLine(`workflow status ${runId}`)}`);
  session.onInterrupt('waiting', () => `Stop it with: ${commandLine(`workflow cancel ${runId}`)}`);
  const workflowRun = await endOf(session, runId);
  if (workflowRun.status !== 'completed') out.fail();
  out.result({ workflowRun }, () => describe(session, workflowRun));
}

async function list(
  { api, out }: Session,
  workflowId: string | undefined,
  { status, limit }: { status?: WorkflowRunDto['status']; limit: number },
): Promise<void> {
  const page = await api.listWorkflowRuns({ query: { workflowId, status, limit } });
  out.result(page, () => [
    out.table(page.workflowRuns, [
      ['workflow run', (run) => run.id],
      ['workflow', (run) => run.workflowId],
      ['status', (run) => run.status],
      ['step', (run) => run.step],
      ['started', (run) => out.ago(run.createdAt)],
      ['title', (run) => run.title, 'clip'],
    ]) || (workflowId || status ? 'No workflow run fits this filter.' : 'No workflow has run yet.'),
    page.nextCursor && limitHint(limit),
  ]);
}

async function status(session: Session, id: string): Promise<void> {
  const found = await session.api.getWorkflowRun({ path: { id } });
  session.out.result(found, () => describe(session, found.workflowRun));
}

async function cancel({ api, out }: Session, id: string): Promise<void> {
  out.result(await api.cancelWorkflowRun({ path: { id } }), () => `Canceled ${id}.`);
}

export function workflowRunVerbs(workflow: Verb): void {
  workflow
    .apiVerb('run <id>', 'start a workflow', start)
    .option('--input <text>', 'what its steps get as {{input}}')
    .option('--title <text>', "by default the input's first line")
    .option('--wait', WAIT);
  workflow
    .apiVerb('retry <run>', 'start it again with the input of a run that did not complete', retry)
    .option('--wait', WAIT);
  workflow
    .apiVerb('runs [id]', 'list the latest runs, of one workflow or of all', list)
    .addOption(new Option('--status <status>', 'only those in this status').choices(STATUSES))
    .limitOption(20);
  workflow.apiVerb('status <run>', "show a run's steps and loops", status);
  workflow.apiVerb('cancel <run>', 'cancel a run, and the work of its steps', cancel);
}
