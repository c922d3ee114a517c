import { Readable, Writable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import {
  client,
  ndJsonStream,
  PROTOCOL_VERSION,
  type ClientConnection,
  type PromptRequest,
} from '@agentclientprotocol/sdk';
import type { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { messageOf } from '#rules';
import type { RunProcess } from '#runner/processes';
import { AgentRunReport } from '../coding/agent-run-report.js';
import type { CodingJob } from '../coding/coding-executor.js';
import { onLines } from '../coding/lines.js';
import type { RunClock } from '../command/run-clock.js';
import { exitVerdict, failure, type Conversation } from '../command/supervision.js';
import type { RunProgress, RunResult } from '../executor.js';
import { count, maybe } from '../lenient.js';
import { overrule } from '../run-helpers.js';
import { waitAtMost } from '../timing.js';
import { limitInOpencodeLog, usageLimitIn } from '../usage-limits/wordings.js';
import { PermissionRequests } from './permissions.js';
import { chooseModel, openSession } from './session.js';
import { SessionUpdateReader } from './updates.js';

const FLUSH_MS = 200;

/** The time that an agent gets to end its turn when asked, or to exit once it has closed the connection. */
const COURTESY_MS = 1000;

/** Token counts are not yet in the stable protocol. */
const usageSchema = z.object({ usage: maybe(z.object({ inputTokens: count, outputTokens: count })) });

/** One prompt, put to an agent over the Agent Client Protocol. */
export class AcpConversation implements Conversation {
  readonly report: AgentRunReport;
  private readonly updates: SessionUpdateReader;
  private readonly permissions: PermissionRequests;
  private readonly connection: ClientConnection;
  private turn: Promise<unknown> = Promise.resolve();
  private result: RunResult | undefined;
  private isInterrupted = false;

  constructor(
    private readonly child: RunProcess,
    clock: RunClock,
    private readonly job: CodingJob,
    private readonly costs: LRUCache<string, number>,
  ) {
    this.report = new AgentRunReport(job.run);
    this.updates = new SessionUpdateReader(job.run, this.report);
    this.permissions = new PermissionRequests(job.run, clock);
    onLines(child.stderr, (line) => this.handleLog(line));
    this.connection = client({ name: 'parallax' })
      .onNotification('session/update', ({ params }) => this.updates.handle(params.update))
      .onRequest('session/request_permission', ({ params }) => this.permissions.ask(params))
      .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>));
  }

  get progress(): Partial<RunProgress> {
    const approval = this.permissions.current;
    return { sessionId: this.report.sessionId, ...(approval && { status: 'awaiting_approval', approval }) };
  }

  get pollMs(): number {
    return Math.min(FLUSH_MS, this.permissions.untilExpiryMs);
  }

  begin(): void {
    this.turn = this.prompt()
      .catch((error: unknown) => this.explain(error))
      .then((result) => {
        this.result ??= result;
        this.job.run.wakeup.wake();
      });
  }

  poll(): RunResult | undefined {
    this.updates.flush({ isWhole: false });
    const expiry = this.permissions.passOnAnswers();
    return expiry ? failure(expiry) : this.result;
  }

  async interrupt(): Promise<void> {
    const { sessionId } = this.report;
    this.isInterrupted = true;
    if (sessionId && !this.result) this.connection.agent.notify('session/cancel', { sessionId }).catch(() => undefined);
    this.permissions.close();
    if (sessionId) await waitAtMost(COURTESY_MS, this.turn);
  }

  conclude(stopped: RunResult | undefined): RunResult {
    this.updates.endMessage();
    this.connection.close();
    const { sessionId } = this.report;
    if (sessionId && this.updates.costSoFar !== undefined) this.costs.set(sessionId, this.updates.costSoFar);
    return this.report.resultOf(overrule(this.result, stopped ?? this.result ?? this.earlyExit()));
  }

  private async prompt(): Promise<RunResult> {
    const { report, updates, job } = this;
    const { agent } = this.connection;
    const hello = await agent.request('initialize', { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} });
    if (hello.protocolVersion !== PROTOCOL_VERSION)
      throw new Error(`it speaks version ${hello.protocolVersion} of the protocol, not ${PROTOCOL_VERSION}`);
    const session = await openSession(agent, hello.agentCapabilities ?? {}, job);
    report.open(session.sessionId);
    report.observe({ model: await chooseModel(agent, session, job.model) });
    // An answer can overtake the handlers of the updates that came before it.
    await nextTurn();
    if (job.run.isCanceled || this.isInterrupted) return { status: 'canceled' };

    const remembered = this.costs.get(session.sessionId);
    // This run adds to the cost, so the figure is stale even if the run never learns the new one.
    this.costs.delete(session.sessionId);
    updates.costBefore = session.isNew ? 0 : (updates.costBefore ?? remembered);
    updates.isLive = true;
    const params: PromptRequest = {
      sessionId: session.sessionId,
      prompt: [{ type: 'text', text: job.run.request.prompt }],
    };
    const response = await agent.request('session/prompt', params);
    await nextTurn();
    const { usage } = usageSchema.parse(response);
    if (usage) report.addTokens(usage.inputTokens, usage.outputTokens);
    const { stopReason } = response;
    return stopReason === 'end_turn' ? { status: 'completed' } : failure(`The agent stopped early: ${stopReason}.`);
  }

  /** When the agent has hung up, how it exited says more than the broken connection. */
  private async explain(error: unknown): Promise<RunResult> {
    if (this.connection.signal.aborted) await waitAtMost(COURTESY_MS, this.child.exited);
    if (this.connection.signal.aborted && this.child.hasExited) return this.earlyExit();
    const { data } = Object(error) as { data?: unknown };
    const said = `${messageOf(error)}${data ? ` ${JSON.stringify(data)}` : ''}`;
    return this.failureFor(said);
  }

  private handleLog(line: string): void {
    const refusal = limitInOpencodeLog(line);
    if (!refusal) return;
    this.result ??= this.failureFor(refusal);
    this.job.run.wakeup.wake();
  }

  private failureFor(error: string): RunResult {
    return { ...failure(`The agent failed: ${error}`), limit: usageLimitIn(error, this.job.env.TZ) };
  }

  private earlyExit(): RunResult {
    const exit = exitVerdict('The agent', this.child);
    return exit.error ? exit : failure('The agent exited before it had answered. Does its command speak ACP on stdio?');
  }
}
