import { Option } from 'commander';
import type { RunDto, UsageDto } from '#sdk';
import { runStatusOf, spelledOut } from '#wording';
import { indented, limitHint } from '../../words.js';
import { describeSteer } from '../act/steer.js';
import { describeReceipt } from '../helpers/receipt-text.js';
import { howToAnswer, questionOf } from '../helpers/run-question.js';
import type { Session, Verb } from '../helpers/verb.js';

const STATUSES: RunDto['status'][] = ['queued', 'running', 'awaiting_approval', 'completed', 'failed', 'canceled'];

interface ListOptions {
  status?: RunDto['status'];
  agent?: string;
  ref?: string;
  limit: number;
}

function troubleOf(session: Session, run: RunDto): string | null {
  const stuck = run.stuckReason && `Stuck: ${run.stuckReason}`;
  return (
    run.error ??
    run.statusReason ??
    questionOf(session, run) ??
    (run.question && `Asked: ${spelledOut(run.question)}`) ??
    stuck ??
    (run.effectError && `A write failed: ${run.effectError}`)
  );
}

function describeUsage({ inputTokens, outputTokens, costUsd, model }: UsageDto): string {
  const tokens = (count: number | undefined, way: string) => count !== undefined && `${count} tokens ${way}`;
  const cost = costUsd ? `$${costUsd.toFixed(4)}` : inputTokens && 'cost unknown';
  return [tokens(inputTokens, 'in'), tokens(outputTokens, 'out'), cost, model].filter(Boolean).join(', ');
}

async function list(session: Session, { status, agent, ref, limit }: ListOptions): Promise<void> {
  const { api, out, commandLine } = session;
  const page = await api.listRuns({ query: { status, agentProfile: agent, ref, limit } });
  const none = `No runs yet. See what routing made of each change: ${commandLine('events')}`;
  out.result(page, () => [
    out.table(
      page.runs,
      [
        ['run', (run) => run.id],
        ['status', runStatusOf],
        ['verdict', (run) => (run.verdict === 'pending' ? null : run.verdict)],
        ['agent', (run) => run.agentProfile],
        ['item', (run) => run.triggerRef],
        ['title', (run) => run.title, 'clip'],
        ['updated', (run) => out.ago(run.updatedAt)],
      ],
      (run) => troubleOf(session, run),
    ) || (status || agent || ref ? 'No run fits this filter.' : none),
    page.nextCursor && limitHint(limit),
  ]);
}

async function show(session: Session, id: string): Promise<void> {
  const { api, out, commandLine } = session;
  const { run } = await api.getRun({ path: { id } });
  const effects = (await api.listEffects({ query: { runId: id, limit: 200 } })).effects.reverse();
  out.result({ run, effects }, () => [
    out.fields({
      Run: run.id,
      Status: runStatusOf(run) + (run.lateStatus ? `, though the agent later reported ${run.lateStatus}` : ''),
      Waiting: run.statusReason,
      Asks: questionOf(session, run),
      Asked: run.question && spelledOut(run.question),
      Resumes: run.resumesRunId,
      Error: run.error,
      Stuck: run.stuckReason,
      Title: run.title,
      Item: [run.triggerRef, run.triggerUrl].filter(Boolean).join(' '),
      Route: run.routeName ? `${run.routeId} (${run.routeName}), version ${run.routeVersion}` : run.routeId,
      Agent: run.agentProfile,
      Requested: `${run.requestedAt} (${out.ago(run.requestedAt)})`,
      Waited: out.duration(run.requestedAt, run.startedAt ?? run.endedAt),
      Ran: run.startedAt && `${out.duration(run.startedAt, run.endedAt)} of at most ${run.timeoutSeconds}s`,
      Usage: (run.usage && describeUsage(run.usage)) || 'not reported',
    }),
    `PROMPT\n${indented(run.prompt)}`,
    run.output && `ANSWER\n${indented(run.output)}`,
    ...describeReceipt(session, run.receipt, run.id),
    out.table(run.steers, [['steered with', (steer) => steer.text, 'clip']], describeSteer),
    out.table(
      effects,
      [
        ['effect', (effect) => effect.description, 'clip'],
        ['status', (effect) => effect.status],
        ['attempts', (effect) => effect.attempts],
      ],
      (effect) => effect.lastError,
    ),
    howToAnswer(session, run),
    run.effectError && `Send the failed writes again with: ${commandLine(`retry ${id} --effects`)}`,
  ]);
}

export function runsVerb(program: Verb): void {
  program
    .apiVerb(
      'runs [id]',
      'list the latest runs, or show one with its prompt, receipt and effects',
      (session, id: string | undefined, options: ListOptions) => (id ? show(session, id) : list(session, options)),
    )
    .addOption(new Option('--status <status>', 'only runs with this status').choices(STATUSES))
    .option('--agent <profile>', 'only runs of this agent')
    .option('--ref <ref>', 'only runs for this item, such as acme/shop#12')
    .limitOption(20);
}
