import type { Logger } from '#platform/config';
import { messageOf } from '#rules';
import type { ItemContext } from '#runner/executors';
import {
  createRunnerCalls,
  ParallaxError,
  type AgentInventoryDto,
  type FilePartDto,
  type HeartbeatDto,
  type HelloDto,
  type PollDto,
  type ReportDto,
  type RunnerCalls,
  type StoreAnswerDto,
  type StoreCallDto,
  type StorePollDto,
  type WorkDto,
} from '#sdk';
import { httpTransport } from './http-transport.js';
import { OutageLog } from './logging.js';

const POLL_SECONDS = 25;

/** Every call has a timeout, since a connection that a NAT has forgotten never fails by itself. */
const TIMEOUT_MS = 20_000;
const REPORT_TIMEOUT_MS = 60_000;

/** `refused`: the request itself is at fault. `unavailable`: the same request may do later. */
export type Failure = 'hello_required' | 'unknown_run' | 'refused' | 'unavailable';

export type Answer<Value> = { failure?: undefined; value: Value } | { failure: Failure; problem: string };

type WithoutRunnerId<Body> = Omit<Body, 'runnerId'>;
export type Beat = WithoutRunnerId<HeartbeatDto>;
export type Report = WithoutRunnerId<ReportDto>;

interface CallError {
  status?: number;
  code?: string;
  problem: string;
}

/** The runner's calls to the server. None of them throws. */
export class ServerLink {
  /** Called when a report finds that the server has forgotten this runner. */
  onHelloRequired?: () => void;
  private readonly client: RunnerCalls;
  private readonly outage: OutageLog;
  private readonly reportOutage: OutageLog;
  /** The last hello or poll was accepted, so whatever answers at this address is our server. */
  private isInContact = false;

  constructor(
    private readonly serverUrl: string,
    apiKey: string,
    private readonly runnerId: string,
    logger: Logger,
  ) {
    this.client = createRunnerCalls(serverUrl, httpTransport(apiKey));
    this.outage = new OutageLog(logger, `The server at ${serverUrl} answers again.`);
    this.reportOutage = new OutageLog(logger, 'The server takes reports again.');
  }

  hello(hello: WithoutRunnerId<HelloDto>, stop: AbortSignal): Promise<Answer<unknown>> {
    const body = { ...hello, runnerId: this.runnerId };
    return this.contact(stop, TIMEOUT_MS, (signal) => this.client.runnerHello({ body, signal }));
  }

  /** After an outage it does not wait for work, so that the recovery is known at once. */
  poll(
    holding: PollDto['holding'],
    stop: AbortSignal,
    isUrgent: boolean,
  ): Promise<Answer<WorkDto> & { didWait: boolean }> {
    const didWait = this.isInContact && !isUrgent;
    const body = { runnerId: this.runnerId, holding, waitSeconds: didWait ? POLL_SECONDS : 0 };
    return this.contact(stop, body.waitSeconds * 1000 + TIMEOUT_MS, async (signal) => {
      const work = await this.client.runnerPoll({ body, signal });
      if (Array.isArray(work.assignments) && Array.isArray(work.controls)) return work;
      throw new Error('its answer is not that of a Parallax server');
    }).then((answer) => ({ ...answer, didWait }));
  }

  /** Returns the period that the server asks for. */
  async heartbeat(beat: Beat, stop: AbortSignal): Promise<number | undefined> {
    const body = { ...beat, runnerId: this.runnerId };
    return (await this.sendOptional(stop, (signal) => this.client.runnerHeartbeat({ body, signal })))?.heartbeatSeconds;
  }

  /** Returns whether the server took it. */
  async inventory(agents: AgentInventoryDto[], stop: AbortSignal): Promise<boolean> {
    const body = { agents, runnerId: this.runnerId };
    return (await this.sendOptional(stop, (signal) => this.client.runnerInventory({ body, signal }))) !== undefined;
  }

  /** Waits for calls on these beads stores. Undefined when the server did not answer. */
  async storeCalls(poll: WithoutRunnerId<StorePollDto>, stop: AbortSignal): Promise<StoreCallDto[] | undefined> {
    const body = { ...poll, runnerId: this.runnerId };
    const timeoutMs = POLL_SECONDS * 1000 + TIMEOUT_MS;
    const outcome = await attempt(stop, timeoutMs, (signal) => this.client.runnerPollStores({ body, signal }));
    return 'value' in outcome && Array.isArray(outcome.value.calls) ? outcome.value.calls : undefined;
  }

  /** Returns whether the server took it. */
  async answerStoreCall(answer: WithoutRunnerId<StoreAnswerDto>, stop: AbortSignal): Promise<boolean> {
    const body = { ...answer, runnerId: this.runnerId };
    return (await this.sendOptional(stop, (signal) => this.client.runnerAnswerStore({ body, signal }))) !== undefined;
  }

  async obstacleToPush(runId: string, stop: AbortSignal): Promise<string | undefined> {
    const path = { id: runId };
    const outcome = await attempt(stop, REPORT_TIMEOUT_MS, (signal) => this.client.runnerClearance({ path, signal }));
    if ('value' in outcome) return outcome.value.obstacle;
    return `Waiting for the server, to see that the work is still wanted. ${outcome.problem}`;
  }

  async discussion(runId: string, stop: AbortSignal): Promise<ItemContext> {
    const path = { id: runId };
    const outcome = await attempt(stop, REPORT_TIMEOUT_MS, (signal) => this.client.runnerDiscussion({ path, signal }));
    if ('value' in outcome) return outcome.value;
    return { files: [], brief: [], problem: outcome.problem, mayPass: (outcome.status ?? 500) >= 500 };
  }

  /** Returns the keys of the lanes whose work is over. Undefined when the server did not answer. */
  async finishedLanes(keys: string[], stop: AbortSignal): Promise<string[] | undefined> {
    const body = { keys, runnerId: this.runnerId };
    return (await this.sendOptional(stop, (signal) => this.client.runnerFinishedLanes({ body, signal })))?.keys;
  }

  sendFilePart(runId: string, part: WithoutRunnerId<FilePartDto>, stop: AbortSignal): Promise<Answer<unknown>> {
    const request = { path: { id: runId }, body: { ...part, runnerId: this.runnerId } };
    return this.sendForRun(runId, stop, (signal) => this.client.runnerSendFile({ ...request, signal }));
  }

  report(runId: string, report: Report, stop: AbortSignal): Promise<Answer<unknown>> {
    const request = { path: { id: runId }, body: { ...report, runnerId: this.runnerId } };
    return this.sendForRun(runId, stop, (signal) => this.client.runnerReport({ ...request, signal }));
  }

  /** Makes a call that no run depends on, so its failure does not count as an outage. */
  private async sendOptional<Value>(stop: AbortSignal, send: Send<Value>): Promise<Value | undefined> {
    const outcome = await attempt(stop, TIMEOUT_MS, send);
    if ('value' in outcome) return outcome.value;
    if (outcome.code === 'hello_required') this.onHelloRequired?.();
    return undefined;
  }

  private async sendForRun(runId: string, stop: AbortSignal, send: Send<unknown>): Promise<Answer<unknown>> {
    const outcome = await attempt(stop, REPORT_TIMEOUT_MS, send);
    if ('value' in outcome) {
      this.reportOutage.end();
      return outcome;
    }
    const { status, problem } = outcome;
    const failure = this.classify(outcome);
    if (failure === 'hello_required') this.onHelloRequired?.();
    // A server that is away altogether is logged by the polls.
    if (failure === 'unavailable' && status && this.isInContact) {
      this.reportOutage.note('reports', `The server fails the reports of run ${runId} (${problem}). Still trying.`, {
        runId,
      });
    }
    return { failure, problem };
  }

  private classify({ status, code }: CallError): Failure {
    if (code === 'hello_required') return 'hello_required';
    // A proxy or a mistyped address gives these statuses too, and must not end a run or whittle down its result.
    if (!this.isInContact) return 'unavailable';
    if (status === 404 && code?.endsWith('not_found')) return 'unknown_run';
    return status === 400 || status === 413 || status === 422 ? 'refused' : 'unavailable';
  }

  private async contact<Value>(stop: AbortSignal, timeoutMs: number, send: Send<Value>): Promise<Answer<Value>> {
    const outcome = await attempt(stop, timeoutMs, send);
    if ('value' in outcome) {
      this.isInContact = true;
      this.outage.end();
      return outcome;
    }
    const { status, code, problem } = outcome;
    if (code === 'hello_required') return { failure: 'hello_required', problem };
    if (!stop.aborted) {
      this.isInContact = false;
      const trouble = status === 401 || code === 'too_many_failures' ? "refuses this runner's key" : 'is unavailable';
      const kind = status && status < 500 && status !== 429 ? String(status) : 'away';
      this.outage.note(kind, `The server at ${this.serverUrl} ${trouble} (${problem}). Still trying.`);
    }
    return { failure: 'unavailable', problem };
  }
}

type Send<Value> = (signal: AbortSignal) => Promise<Value>;

async function attempt<Value>(
  stop: AbortSignal,
  timeoutMs: number,
  send: Send<Value>,
): Promise<{ value: Value } | CallError> {
  const cut = new AbortController();
  const abort = () => cut.abort();
  const timer = setTimeout(abort, timeoutMs);
  stop.addEventListener('abort', abort);
  if (stop.aborted) abort();
  try {
    return { value: await send(cut.signal) };
  } catch (error) {
    const problem = messageOf(error);
    return error instanceof ParallaxError ? { status: error.status, code: error.code, problem } : { problem };
  } finally {
    clearTimeout(timer);
    stop.removeEventListener('abort', abort);
  }
}
