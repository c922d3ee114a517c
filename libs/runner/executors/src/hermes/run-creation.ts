import type { RunContext, RunOutcome } from '../executor.js';
import { notice, warning } from '../run-helpers.js';
import { Backoff } from '../timing.js';
import { OUT_OF_SCOPE, type Accepted, type Lost, type Sent } from './checkpoint.js';
import { readClocks } from './clock-steps.js';
import type { Dialect, DialectProbe } from './dialect.js';
import type { Gateway, Reply } from './gateway.js';
import { readHistory, type History } from './history.js';
import { chooseModel } from './model-choice.js';
import { readSession, UNUSED_SESSION } from './session.js';
import { createdSchema } from './wire.js';

/** At shutdown a create in flight gets this long, because cutting it makes it ambiguous. */
const SHUTDOWN_GRACE_MS = 3000;
const LONGEST_RETRY_AFTER_MS = 5000;

/** These statuses blame the request itself. Any other refusal would hit every waiting run, so it is waited out. */
const BAD_REQUEST_STATUSES: Reply['status'][] = [400, 409, 413, 422];

type Created = Accepted | Lost | RunOutcome;
type Obstacle = Pick<Reply, 'problem' | 'retryAfterMs'>;

/** Gets Hermes to accept a run at most once. */
export class RunCreation {
  /** Keeps a start that is tried again from repeating its warning. */
  private warned?: string;

  constructor(
    private readonly gateway: Gateway,
    private readonly dialects: DialectProbe,
    private readonly run: RunContext,
    /** Set while Hermes may have the run without our knowing. */
    private unconfirmed: Sent | null,
  ) {}

  async complete(): Promise<Created> {
    const { run } = this;
    const backoff = new Backoff();
    for (;;) {
      if (run.isCanceled && !this.unconfirmed) return { status: 'canceled' };
      if (run.shutdown.aborted || run.isOutdated) return 'detached';

      const step = await (this.unconfirmed ? this.resend(this.unconfirmed) : this.sendFirst());
      if (typeof step === 'string' || !('problem' in step)) return step;

      this.dialects.forget();
      if (run.shutdown.aborted) return 'detached';
      run.report({ status: 'queued', reason: `${step.problem}.` });
      await run.wakeup.wait(Math.max(backoff.next(), Math.min(step.retryAfterMs ?? 0, LONGEST_RETRY_AFTER_MS)));
    }
  }

  private async sendFirst(): Promise<Created | Obstacle> {
    const { run } = this;
    const sent = await this.prepare();
    if ('refusal' in sent) return { status: 'failed', error: sent.refusal };
    if ('problem' in sent) return sent;
    await run.save(sent);
    if (run.isCanceled) return { status: 'canceled' };

    const reply = await this.post(sent);
    const accepted = this.acceptanceIn(reply, sent);
    if (accepted) return accepted;
    if (BAD_REQUEST_STATUSES.includes(reply.status) && reply.code !== 'idempotency_key_conflict') return refusal(reply);
    if (mayHaveStarted(reply)) this.unconfirmed = sent;
    else await run.save(null);
    return reply;
  }

  private async prepare(): Promise<Sent | Obstacle | { refusal: string }> {
    const { gateway, run } = this;
    const { prompt, model, sessionId } = run.request;
    const dialect = this.dialects.recent ?? (await this.dialects.probe(run.shutdown));
    if ('problem' in dialect) return dialect;
    const choice = await chooseModel(gateway, dialect, model, run.shutdown);
    if ('refusal' in choice || 'problem' in choice) return choice;
    const history =
      sessionId && dialect.name === 'A'
        ? await readHistory(gateway, sessionId, run.shutdown)
        : ({ sessionId: sessionId ?? undefined } as History);
    if ('refusal' in history || 'problem' in history) return history;
    if (history.warning && history.warning !== this.warned) run.log(warning(history.warning));
    this.warned = history.warning;

    const before = history.sessionId ? await readSession(gateway, history.sessionId) : UNUSED_SESSION;
    return {
      phase: 'sent',
      scope: gateway.scope,
      body: JSON.stringify({
        input: prompt,
        model: choice.asked,
        session_id: history.sessionId,
        conversation_history: history.turns,
      }),
      costBefore: before.costUsd,
      tokensBefore: before.tokens,
      servedModel: choice.served,
      sentAt: Date.now(),
      clocks: readClocks(),
      dialect,
    };
  }

  /** A canceled run is resent too: the replay is the only way to learn which run to stop. */
  private async resend(sent: Sent): Promise<Created | Obstacle> {
    const { run } = this;
    if (sent.scope !== this.gateway.scope) return run.isCanceled ? { status: 'canceled' } : { problem: OUT_OF_SCOPE };

    // The gateway may have been replaced since its dialect was learnt, so it has to be the same before and after.
    const dialect = sent.dialect.keyRetentionMs > 0 ? await this.dialects.probe(run.shutdown) : sent.dialect;
    if ('problem' in dialect) return dialect;
    const danger = dangerOfResending(sent, dialect);
    if (danger) return this.lose(sent, danger);

    const reply = await this.post(sent);
    const accepted = this.acceptanceIn(reply, sent);
    if (accepted) return accepted;
    if (reply.code === 'idempotency_key_conflict') return this.lose(sent, 'Hermes has another request under its key');
    if (BAD_REQUEST_STATUSES.includes(reply.status)) return refusal(reply);
    // Hermes looks for a replay before it looks at its cap, so only this refusal proves that it has no such run.
    if (reply.code === 'rate_limit_exceeded') {
      this.unconfirmed = null;
      await run.save(null);
    }
    return reply;
  }

  private async post({ body }: Sent): Promise<Reply> {
    const { shutdown, request } = this.run;
    const cut = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    const cutSoon = () => void (timer = setTimeout(() => cut.abort(), SHUTDOWN_GRACE_MS));
    if (shutdown.aborted) cut.abort();
    shutdown.addEventListener('abort', cutSoon);
    const headers = { 'idempotency-key': request.attempt ? `${request.runId}-${request.attempt}` : request.runId };
    const reply = await this.gateway.call('/v1/runs', { body, headers, signal: cut.signal });
    shutdown.removeEventListener('abort', cutSoon);
    clearTimeout(timer);
    return reply;
  }

  private acceptanceIn(reply: Reply, sent: Sent): Accepted | undefined {
    const { scope, sentAt, costBefore, tokensBefore, servedModel, dialect } = sent;
    const created = createdSchema.safeParse(reply.json).data;
    if (!created || typeof reply.status !== 'number' || reply.status >= 300) return undefined;
    if ((created.replayed === undefined) !== (dialect.name === 'A')) this.dialects.forget();
    if (created.replayed) this.run.log(notice('Hermes had already accepted this run, and it was picked up there.'));

    const clocks = (created.replayed && sent.clocks) || readClocks();
    const startedAt = created.replayed ? sentAt : clocks.wallMs;
    return {
      phase: 'accepted',
      scope,
      hermesRunId: created.run_id,
      dialect: dialect.name,
      costBefore,
      tokensBefore,
      servedModel,
      startedAt,
      clocks,
      deadline: startedAt + this.run.request.timeoutSeconds * 1000,
      openQuestions: [],
      closedQuestionIds: [],
      canSteer: dialect.canSteer,
      steers: [],
    };
  }

  private lose({ sentAt }: Sent, danger: string): Lost {
    return {
      phase: 'lost',
      deadline: sentAt + this.run.request.timeoutSeconds * 1000,
      error:
        `The answer to the request that starts this run was lost. It was not sent again, because ${danger}. ` +
        'The agent may have done the work, or be doing it: check before you retry.',
    };
  }
}

function mayHaveStarted({ status, code }: Reply): boolean {
  if (typeof status !== 'number') return status === 'unanswered';
  return status < 300 || (status >= 500 && status !== 503) || code === 'idempotency_key_conflict';
}

function dangerOfResending({ dialect: before, sentAt }: Sent, now: Dialect): string | undefined {
  const retentionMs = Math.min(before.keyRetentionMs, now.keyRetentionMs);
  if (retentionMs === 0) return 'this Hermes keeps no lasting record of Idempotency-Key and could run it twice';
  if (before.name !== now.name) return 'the gateway has changed version since and could run it twice';
  if (Date.now() - sentAt >= retentionMs) return 'Hermes may have forgotten its Idempotency-Key by now';
  return undefined;
}

function refusal({ problem }: Reply): RunOutcome {
  return { status: 'failed', error: `The run was refused: ${problem}.` };
}
