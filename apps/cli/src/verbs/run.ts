import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import type { RequestDto, RunDetailDto } from '#sdk';
import { progressTeller } from './run-progress.js';
import { clientVerb, wholeNumber, withSession, type Session } from './verb.js';

const POLL_MS = 250;

interface RunOptions {
  agent: string;
  prompt: string;
  timeout: number;
  wait: boolean;
}

async function leaveTheLine(session: Session, id: string): Promise<RequestDto> {
  for (let told: string | null = null; ; await sleep(POLL_MS)) {
    const { request } = await session.patiently(() => session.api.getRequest({ path: { id } }));
    if (request.status === 'started' || request.status === 'dropped') return request;
    if (request.waitingFor !== 'next' && request.reason !== told) session.out.note(`Waiting: ${request.reason}`);
    told = request.reason;
  }
}

async function endOf(session: Session, id: string): Promise<RunDetailDto> {
  for (const tellProgress = progressTeller(session); ; await sleep(POLL_MS)) {
    const { run } = await session.patiently(() => session.api.getRun({ path: { id } }));
    if (run.endedAt) return run;
    tellProgress(run);
  }
}

async function run(session: Session, { agent, prompt, timeout, wait }: RunOptions): Promise<void> {
  const { api, out, spell } = session;
  const queued = await api.createRun({ body: { agentProfile: agent, prompt, timeoutSeconds: timeout } });
  const requestId = queued.queued;
  if (!wait) return out.result(queued, () => `Request ${requestId} is in the line of ${agent}.`);

  let undo = `queue drop ${requestId}`;
  process.once('SIGINT', () => {
    out.note(`\nNo longer waiting, but the work goes on. Stop it with: ${spell(undo)}`);
    process.exit(130);
  });

  const request = await leaveTheLine(session, requestId);
  if (!request.runId) {
    out.fail(`Request ${requestId} was dropped: ${request.reason}`);
    return out.result({ request, run: null }, () => '');
  }
  undo = `cancel ${request.runId}`;
  out.note(`Run ${request.runId} on ${agent}`);
  const ended = await endOf(session, request.runId);
  if (ended.status !== 'completed')
    out.fail(`Run ${ended.id} ${ended.status}${ended.error ? `: ${ended.error}` : '.'}`);
  out.result({ request, run: ended }, () => ended.output ?? '');
}

export function runVerb(program: Command): void {
  clientVerb(program, 'run', 'give an agent a one-off prompt, and print its answer')
    .requiredOption('--agent <profile>', 'the agent')
    .requiredOption('--prompt <text>', 'sent as written')
    .option('--timeout <seconds>', 'how long the agent may work, from 5 to 7200', wholeNumber(5, 7200), 600)
    .option('--no-wait', "print the request's id and return at once")
    .action(withSession(run));
}
