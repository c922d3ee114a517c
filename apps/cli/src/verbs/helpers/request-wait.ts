import { setTimeout as sleep } from 'node:timers/promises';
import type { RequestDto, RunDetailDto, RunDto } from '#sdk';
import type { Paragraphs } from '../../client/output.js';
import { progressReporter, reportQuestion } from './run-question.js';
import type { Session } from './verb.js';

const POLL_MS = 250;

async function waitUntilDequeued(session: Session, id: string): Promise<RequestDto> {
  for (let told: string | null = null; ; await sleep(POLL_MS)) {
    const { request } = await session.retrying(() => session.api.getRequest({ path: { id } }));
    if (request.status === 'started' || request.status === 'dropped') return request;
    if (request.waitingFor !== 'next' && request.reason !== told) session.out.note(`Waiting: ${request.reason}`);
    told = request.reason;
  }
}

async function endOf(session: Session, id: string): Promise<RunDetailDto> {
  for (const reportProgress = progressReporter(session); ; await sleep(POLL_MS)) {
    const { run } = await session.retrying(() => session.api.getRun({ path: { id } }));
    if (run.endedAt) return run;
    reportProgress(run);
  }
}

export const describeEnd = ({ id, status, error, question }: Pick<RunDto, 'id' | 'status' | 'error' | 'question'>) =>
  question ? `Run ${id} asked: ${question}` : `Run ${id} ${status}${error ? `: ${error}` : '.'}`;

/** Resolves when its run ends, or with no run if it is dropped. Ctrl-C says how to stop the work, and exits. */
export async function followRequest(
  session: Session,
  requestId: string,
  activity: 'waiting' | 'following',
): Promise<{ request: RequestDto; run: RunDetailDto | null }> {
  const { out, commandLine } = session;
  let undo = `queue drop ${requestId}`;
  session.onInterrupt(activity, () => `Stop it with: ${commandLine(undo)}`);

  const request = await waitUntilDequeued(session, requestId);
  if (!request.runId) return { request, run: null };
  undo = `cancel ${request.runId}`;
  out.note(`Run ${request.runId} on ${request.agentProfile}`);
  return { request, run: await endOf(session, request.runId) };
}

/** Follows a request to the end of its run, and prints that. Exits 1 unless it completed, and 3 if it asks a question. */
export async function waitForRequest(
  session: Session,
  requestId: string,
  describe: (run: RunDetailDto) => Paragraphs,
): Promise<void> {
  const { out } = session;
  const { request, run } = await followRequest(session, requestId, 'waiting');
  if (!run) out.fail(`Request ${requestId} was dropped: ${request.reason}`);
  else if (run.status !== 'completed') out.fail(describeEnd(run));
  else if (run.question) reportQuestion(session, run.id, run.question);
  out.result({ request, run }, () => (run ? describe(run) : ''));
}
