import { type HermesDialect, isDialectBOrC } from './dialect.js';
import { ConsumedStream, type EventStream, ReplayingStream } from './event-stream.js';
import type { Profile } from './profile.js';
import { OpenPrompts } from './prompts.js';
import { terminalEventFields } from './run-views.js';
import type { Session, Usage } from './session.js';
import { hexId } from './wire.js';

export type TerminalStatus = 'completed' | 'failed' | 'cancelled' | 'interrupted';
export type HermesRunStatus = 'queued' | 'running' | 'waiting_for_approval' | 'stopping' | 'unknown' | TerminalStatus;

export interface Outcome {
  status: TerminalStatus;
  output?: string;
  usage?: Usage;
  error?: string;
  exitReason?: string;
}

export interface Submission {
  id: string;
  profile: Profile;
  /** The key that owns the run. No other key can see it. */
  apiKey: string;
  session: Session;
  prompt: string;
  /** The request's `conversation_history`. */
  history?: { role: string; content: unknown }[];
  body: Record<string, unknown>;
  idempotencyKey?: string;
}

/** The gateway's record of a run, which routes read and write. Scripts act on it through `HermesRun`. */
export class Execution {
  readonly admissionId = hexId();
  readonly createdAt = Date.now();
  readonly prompts = new OpenPrompts();
  readonly steers: string[] = [];
  stream: EventStream;
  /** The prompts that the model is given, oldest first. */
  heard: unknown[] = [];
  status: HermesRunStatus = 'queued';
  generation: number | null = null;
  updatedAt = Date.now();
  startedAt?: number;
  endedAt?: number;
  lastEvent?: string;
  /** The approval that dialect B shows in a poll. A timeout does not clear it. */
  shownApproval?: object;
  /** Steering text that has not met a tool boundary yet. */
  pendingSteer?: string;
  outcome?: Outcome;
  stopRequested = false;
  survivedRestart = false;
  resolvedUnknown = false;
  forgotten = false;

  constructor(
    readonly dialect: HermesDialect,
    readonly submission: Submission,
    private readonly onSettled: () => void,
  ) {
    this.stream = this.newStream();
  }

  /** Whether an agent is at work on it. */
  get active(): boolean {
    return this.startedAt !== undefined && this.endedAt === undefined;
  }

  get runtime(): { provider: string; model: string; route_source: string } {
    const { body, profile } = this.submission;
    const { provider, model } = profile.llm;
    const asked = typeof body.model === 'string' ? body.model : undefined;
    const routed = asked && profile.options.modelRoutes?.[asked];
    if (routed) return { provider, model: routed, route_source: 'model_routes' };
    // Dialect A accepts any other model, and ignores it.
    if (this.dialect === 'A') return { provider, model, route_source: 'global' };
    return {
      provider: typeof body.provider === 'string' ? body.provider : provider,
      model: asked ?? model,
      route_source: (body.model ?? body.provider) ? 'raw_request' : 'global',
    };
  }

  newStream(): EventStream {
    return isDialectBOrC(this.dialect)
      ? new ReplayingStream(this.submission.id)
      : new ConsumedStream(this.submission.id);
  }

  start(generation: number): void {
    const { session, prompt, history } = this.submission;
    // Dialect A never reads a session back, and its session keeps the name of its first model.
    const earlier = history ?? (this.dialect === 'A' ? [] : session.messages);
    this.heard = [...earlier.filter(({ role }) => role === 'user').map(({ content }) => content), prompt];
    this.status = 'running';
    this.generation = generation;
    this.startedAt = this.updatedAt = Date.now();
    if (this.dialect !== 'A' || !session.model) session.model = this.runtime.model;
    session.append({ role: 'user', content: prompt });
  }

  emit(event: string, fields?: object): void {
    if (!this.active) return;
    this.lastEvent = event;
    this.updatedAt = Date.now();
    this.stream.emit(event, fields);
  }

  /** Only the first outcome counts. */
  finish(outcome: Outcome): void {
    if (this.outcome) return;
    this.outcome = outcome;
    this.lastEvent = `run.${outcome.status}`;
    this.halt(outcome.status);
    this.stream.emit(this.lastEvent, terminalEventFields(this, outcome));
    this.stream.end();
    this.onSettled();
  }

  /** The agent stops working. Nothing it does afterwards has any effect. */
  halt(status: HermesRunStatus): void {
    this.status = status;
    this.updatedAt = Date.now();
    this.endedAt ??= this.updatedAt;
    this.shownApproval = undefined;
    this.prompts.expireAll();
  }
}
