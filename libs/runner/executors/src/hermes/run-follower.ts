import type { RunContext, RunOutcome, RunResult } from '../executor.js';
import { notice, overrule, warning } from '../run-helpers.js';
import { Backoff, pause } from '../timing.js';
import { Approvals } from './approvals.js';
import { OUT_OF_SCOPE, type Accepted } from './checkpoint.js';
import { followClock } from './clock-steps.js';
import { EventStream } from './event-stream.js';
import { runPath, type Gateway } from './gateway.js';
import { messagesOfRun, readSession, usageOf } from './session.js';
import { Steering } from './steering.js';
import { Transcriber } from './transcriber.js';
import { RESTARTED, verdictOf } from './verdict.js';
import {
  apiErrorSchema,
  isTerminal,
  isTerminalEvent,
  runSchema,
  type WireEvent,
  type WireMessage,
  type WireRun,
} from './wire.js';

const FORGOTTEN = 'Hermes no longer knows this run, as happens when its gateway restarts. It may have done some work.';

const STOP_REFUSED =
  'Hermes refused to stop the run, as old versions do after five minutes. The agent goes on to its end.';

const UNCHECKED = "The session's messages could not be read, so only the answer's text shows that the agent finished.";
const READS_OF_MESSAGES = 3;

/** Some builds of dialect A stop sending a run's tool calls at this age, although the stream stays open. */
const TOOL_EVENTS_LAST_MS = 300_000;

/** Follows a run that Hermes has accepted until a poll says that it is over. */
export class RunFollower {
  private readonly approvals: Approvals;
  private readonly steering: Steering;
  private readonly transcriber: Transcriber;
  private readonly stream: EventStream;
  /** Polls are frequent while a change is due, and then slow down. */
  private readonly pace = new Backoff(50, 2000);
  private saved: string;
  private isStopAccepted = false;
  /** The gateway had no such run to stop. That is a refusal only if a later poll shows it still going. */
  private stop?: 'not_found' | 'refused';

  constructor(
    private readonly gateway: Gateway,
    private readonly run: RunContext,
    private readonly state: Accepted,
    hermesApprovalSeconds: number,
  ) {
    this.saved = JSON.stringify(run.checkpoint);
    this.followClock();
    this.approvals = new Approvals(gateway, run, state, () => this.save(), hermesApprovalSeconds);
    this.steering = new Steering(gateway, run, state, () => this.save());
    this.transcriber = new Transcriber(run);
    this.stream = new EventStream(gateway, state.hermesRunId, this.transcriber.eventId, (event, id) =>
      this.handle(event, id),
    );
  }

  async follow(): Promise<RunOutcome> {
    try {
      this.report();
      await this.save();
      while (!this.run.shutdown.aborted) {
        const outcome = await this.step();
        if (outcome) return outcome;
        await this.save();
        await this.run.wakeup.wait(Math.min(this.pace.next(), this.untilNextDeadline()));
      }
      return 'detached';
    } finally {
      await this.stream.close();
      this.transcriber.flushUnlessInSecret();
    }
  }

  private handle(event: WireEvent, cursor: string | undefined): void {
    this.transcriber.add(event, cursor);
    if (event.event.endsWith('.request')) this.followClock();
    const didSteer = this.steering.handle(event);
    if (this.approvals.handle(event) || didSteer || isTerminalEvent(event)) {
      this.pace.reset();
      this.run.wakeup.wake();
    }
  }

  /** Polls before it judges, so a run that finished while we were away keeps its own verdict. */
  private async step(): Promise<RunOutcome | undefined> {
    const { gateway, run, state } = this;
    const knownQuestions = [...state.openQuestions];
    const reply = await gateway.call(runPath(state.hermesRunId), { signal: run.shutdown });
    const polled = reply.status === 200 ? runSchema.safeParse(reply.json).data : undefined;
    if (run.shutdown.aborted) return 'detached';
    this.followClock();

    if (polled) {
      state.sessionId = polled.session_id ?? state.sessionId;
      if (isTerminal(polled)) return this.finish(polled);
      await this.watchModel(polled);
      if (this.stop === 'not_found') {
        this.stop = 'refused';
        run.log(warning(STOP_REFUSED));
      }
      await this.approvals.see(polled, knownQuestions, this.stream.isGone);
      await (polled.status === 'unknown' ? this.resolveUnknown(polled) : this.enforce());
      if (polled.status === 'running' && !state.ending) await this.steering.passOn();
      this.report(polled.status === 'queued' ? 'Hermes has the run in its own queue.' : undefined);
      return undefined;
    }

    // A 404 from a proxy, or for a profile that is not being served, says nothing about the run.
    const isForgotten = reply.status === 404 && apiErrorSchema.safeParse(reply.json).success;
    if (isForgotten && run.isCanceled) return this.finishForgotten({ status: 'canceled' });
    if (isForgotten && state.scope === gateway.scope)
      return this.finishForgotten({ status: 'failed', error: FORGOTTEN });
    if (run.isOutdated) return 'detached';
    if (typeof reply.status === 'number' && reply.status >= 500) await this.enforce();
    this.report(`${isForgotten ? OUT_OF_SCOPE : reply.problem}.`);
    return undefined;
  }

  /** A session that the run continues may still name an earlier run's model, so then only the poll counts. */
  private async watchModel({ runtime }: WireRun): Promise<void> {
    const { gateway, run, state } = this;
    if (!run.request.contract?.expectedModel || state.ending) return;
    const readsSession = !runtime?.model && !run.request.sessionId;
    const { model } = readsSession ? await readSession(gateway, state.sessionId ?? state.hermesRunId) : { ...runtime };
    run.watch?.observe({ model: model || undefined });
  }

  /** Passes on answers, and stops the run once there is a reason to. */
  private async enforce(): Promise<void> {
    const { approvals, run, state } = this;
    const ending = state.ending ?? this.reasonToStop();
    if (!ending) return approvals.passOnAnswer();

    await this.beginEnding(ending);
    await approvals.denyAll();
    if (this.isStopAccepted) return;
    const reply = await this.gateway.call(runPath(state.hermesRunId, 'stop'), { body: '{}', signal: run.shutdown });
    this.isStopAccepted = reply.status === 200;
    if (reply.code === 'run_not_found') this.stop ??= 'not_found';
  }

  private reasonToStop(): Accepted['ending'] {
    const { run, state } = this;
    if (run.watch?.breach) return { status: 'failed', error: run.watch.breach };
    if (run.isCanceled) return { status: 'canceled' };
    const expiry = this.approvals.expiry();
    if (expiry) return { status: 'failed', error: expiry };
    if (state.pausedAt !== undefined || Date.now() < state.deadline) return undefined;
    return { status: 'failed', error: `The run timed out after ${run.request.timeoutSeconds} s.` };
  }

  /** Until it is resolved, an `unknown` run blocks its session. Afterwards it polls as cancelled. */
  private async resolveUnknown({ admission_id, execution_generation }: WireRun): Promise<void> {
    await this.beginEnding(this.run.isCanceled ? { status: 'canceled' } : { status: 'failed', error: RESTARTED });
    const body = JSON.stringify({ admission_id, execution_generation });
    await this.gateway.call(runPath(this.state.hermesRunId, 'resolve-unknown'), { body, signal: this.run.shutdown });
  }

  private async beginEnding(ending: NonNullable<Accepted['ending']>): Promise<void> {
    if (this.state.ending) return;
    this.state.ending = ending;
    this.pace.reset();
    this.run.log(notice(`${ending.error ?? 'The run was canceled.'} Asking Hermes to end it.`));
    await this.save();
  }

  private async finish(polled: WireRun): Promise<RunResult> {
    const [usage] = await Promise.all([usageOf(this.gateway, this.state, polled), this.stream.drain()]);
    const isInDoubt = polled.status === 'completed' && (polled.completed ?? this.stream.last?.completed) === undefined;
    const messages = isInDoubt ? await this.messagesForVerdict() : undefined;
    await this.finishTranscript(messages);
    this.steering.conclude(polled, this.stream.last);
    this.reportLast();
    return { ...this.verdict(polled, messages), output: polled.output || undefined, usage };
  }

  private async messagesForVerdict(): Promise<WireMessage[] | undefined> {
    const { gateway, run, state } = this;
    const backoff = new Backoff();
    for (let reads = 1; ; reads++) {
      const messages = await messagesOfRun(gateway, run.request, state);
      if (messages) return messages;
      if (reads === READS_OF_MESSAGES) break;
      await pause(backoff.next(), run.shutdown);
    }
    run.log(warning(UNCHECKED));
    return undefined;
  }

  private verdict(polled: WireRun, messages: WireMessage[] | undefined): RunResult {
    const { ending } = this.state;
    const own = verdictOf(polled, this.stream.last, messages);
    // A stop is only a request, which Hermes may get too late or pass over.
    if (ending) return overrule(own, ending);
    if (this.run.isCanceled && polled.status === 'cancelled') return { status: 'canceled' };
    // Hermes carries on after its own approval timeout, and calls the result completed.
    const expiry = polled.status === 'completed' && this.approvals.expiry(true);
    return expiry ? overrule(own, { status: 'failed', error: expiry }) : own;
  }

  private async finishForgotten(result: RunResult): Promise<RunResult> {
    await this.stream.close();
    await this.finishTranscript();
    this.reportLast();
    return { ...(this.state.ending ?? result), usage: await usageOf(this.gateway, this.state) };
  }

  private async finishTranscript(known?: WireMessage[]): Promise<void> {
    const { gateway, run, state, stream, transcriber } = this;
    const readMessages = async () => known ?? messagesOfRun(gateway, run.request, state);
    await transcriber.finish(stream.last !== undefined, readMessages);
    if (state.dialect === 'A' && Date.now() - state.startedAt > TOOL_EVENTS_LAST_MS)
      await transcriber.addUnheardToolCalls(readMessages);
  }

  private report(reason?: string): void {
    const { ending } = this.state;
    const approval = ending ? undefined : this.approvals.current;
    this.run.report({
      ...this.commonProgress(),
      status: approval ? 'awaiting_approval' : 'running',
      reason: reason ?? (ending && (this.stop === 'refused' ? STOP_REFUSED : 'Waiting for Hermes to stop the run.')),
      approval,
    });
  }

  private reportLast(): void {
    this.run.report({ ...this.commonProgress(), status: 'running' });
  }

  private commonProgress() {
    const { startedAt, hermesRunId, sessionId } = this.state;
    return {
      startedAt: new Date(startedAt).toISOString(),
      externalRunId: hermesRunId,
      sessionId,
      steering: this.steering.progress,
    };
  }

  private followClock(): void {
    followClock(this.state, this.run.request.timeoutSeconds);
  }

  /** A deadline that has passed is waiting on Hermes, and must not make the loop spin. */
  private untilNextDeadline(): number {
    const { deadline, openQuestions } = this.state;
    const now = Date.now();
    const deadlines = [deadline, ...openQuestions.map(({ expiresAt }) => expiresAt)];
    return Math.min(...deadlines.filter((at) => at > now)) - now;
  }

  private async save(): Promise<void> {
    const json = JSON.stringify(this.state);
    if (json === this.saved) return;
    this.saved = json;
    await this.run.save(structuredClone(this.state));
  }
}
