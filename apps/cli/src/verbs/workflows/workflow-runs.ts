import { setTimeout as sleep } from 'node:timers/promises';
import { Option, type Command } from 'commander';
import type { StepAttemptDto, WorkflowRunDetailDto, WorkflowRunDto } from '#sdk';
import { clientVerb, wholeNumber, withSession, type Session } from '../helpers/verb.js';

const POLL_MS = 500;

const STATUSES: WorkflowRunDto['status'][] = ['running', 'waiting', 'completed', 'failed', 'rejected', 'canceled'];

function noteOn({ spell }: Session, attempt: StepAttemptDto): string | null {
  const { status, gateId, by, note, backTo, error, summary, waitingFor } = attempt;
  if (status === 'waiting') return `Read it, and answer: ${spell(`gate show ${gateId}`)}`;
  if (by) return `by ${by}${note ? `: ${note}` : ''}`;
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
      Started: `${out.ago(run.createdAt)}, by ${run.startedBy}`,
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
    const { workflowRun } = await session.patiently(() => session.api.getWorkflowRun({ path: { id } }));
    if (workflowRun.endedAt) return workflowRun;
    workflowRun.attempts.forEach((attempt, index) => {
      const line = [`${attempt.step}: ${attempt.status}.`, noteOn(session, attempt)].filter(Boolean).join(' ');
      if (told[index] !== line) session.out.note((told[index] = line));
    });
  }
}

async function start(session: Session, id: string, options: { input?: string; title?: string; wait?: boolean }) {
  const { api, out, spell } = session;
  const started = await api.startWorkflow({ path: { id }, body: { input: options.input, title: options.title } });
  const runId = started.workflowRun.id;
  if (!options.wait) return out.result(started, () => `Started ${runId}. See: ${spell(`workflow status ${runId}`)}`);
  process.once('SIGINT', () => {
    out.note(`\nNo longer waiting, but the work goes on. Stop it with: ${spell(`workflow cancel ${runId}`)}`);
    process.exit(130);
  });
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
    page.nextCursor && `These are the latest ${limit}. --limit shows up to 200.`,
  ]);
}

async function status(session: Session, id: string): Promise<void> {
  const found = await session.api.getWorkflowRun({ path: { id } });
  session.out.result(found, () => describe(session, found.workflowRun));
}

async function cancel({ api, out }: Session, id: string): Promise<void> {
  out.result(await api.cancelWorkflowRun({ path: { id } }), () => `Canceled ${id}.`);
}

export function workflowRunVerbs(workflow: Command): void {
  clientVerb(workflow, 'run <id>', 'start a workflow')
    .option('--input <text>', 'what its steps get as {{input}}')
    .option('--title <text>', "by default the input's first line")
    .option('--wait', 'follow it to its end, and exit 1 unless it completes')
    .action(withSession(start));
  clientVerb(workflow, 'runs [id]', 'list the latest runs, of one workflow or of all')
    .addOption(new Option('--status <status>', 'only those in this status').choices(STATUSES))
    .option('--limit <count>', 'how many to show, up to 200', wholeNumber(1, 200), 20)
    .action(withSession(list));
  clientVerb(workflow, 'status <run>', "show a run's steps and loops").action(withSession(status));
  clientVerb(workflow, 'cancel <run>', 'cancel a run, and the work of its steps').action(withSession(cancel));
}
