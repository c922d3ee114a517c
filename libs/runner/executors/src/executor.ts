import { z } from 'zod';
import { contextFileSchema, contractSchema, laneOrderSchema, type Contract, type Evidence } from '#rules';
import type { Isolation, ProcessToConfine } from '#runner/processes';
import type { Wakeup } from './timing.js';

/** What the server asks of a runner. The journal stores it, and the protocol's `AssignmentDto` implements it. */
export const assignmentSchema = z.object({
  runId: z.string(),
  agentProfile: z.string(),
  prompt: z.string(),
  /** Counted from the moment the agent accepts the run, and paused during an approval. */
  timeoutSeconds: z.number(),
  approvalTimeoutSeconds: z.number(),
  model: z.string().nullable(),
  sessionId: z.string().nullable(),
  /** Only a workflow's shell step has inputs. Its prompt is its command. */
  inputs: z.record(z.string(), z.string()).optional(),
  /** Narrows the agent's own contract. */
  contract: contractSchema.optional(),
  lane: laneOrderSchema.optional(),
  /** For a lane's agent to read. A run outside a lane ignores them. */
  contextFiles: z.array(contextFileSchema).optional(),
  /** The work is on a stranger's text or code. */
  isUntrusted: z.boolean().optional(),
  /** Opens the agent's endpoints on the server. It must stay out of command lines. */
  runKey: z.string().optional(),
});

export type Assignment = z.output<typeof assignmentSchema>;

/** An assignment, with the fields that only the runner may set. */
export interface RunRequest extends Assignment {
  serverUrl?: string | undefined;
  /** The lane's folder, which is used in place of the agent's `cwd`. */
  cwd?: string | undefined;
  /** The repository that `cwd` is a lane of. */
  repository?: ProcessToConfine['repository'];
  /** In a lane: the folder of the run's context files, which the agent may read. */
  contextFolder?: string | undefined;
  /** Holds the folder of a run that has neither a lane nor a `cwd`. The runner sets it to a place that outlasts a reboot. */
  scratchRoot?: string | undefined;
  /** The attempt's number, from 2, for a run that starts again after a usage limit or a stop of the runner. */
  attempt?: number | undefined;
  /** How much of `timeoutSeconds` earlier attempts have used. */
  secondsUsed?: number | undefined;
  /** Where an interrupted attempt left its work. */
  earlierFolder?: string | undefined;
}

export interface TranscriptEntry {
  kind: 'lifecycle' | 'agent_message' | 'reasoning' | 'command' | 'subagent' | 'warning' | 'error';
  level: 'info' | 'warning' | 'error';
  source: 'system' | 'agent' | 'hermes';
  title?: string;
  message: string;
  groupId?: string;
}

export interface Approval {
  id: string;
  /** Absent when the agent asks leave to run a command. */
  kind?: 'clarify';
  question?: string;
  multiSelect?: boolean;
  command?: string;
  description?: string;
  choices: string[];
  requestedAt: string;
  expiresAt: string;
}

/** A person's text for a running agent. */
export interface Steer {
  seq: number;
  text: string;
}

export interface SteerOutcome {
  seq: number;
  status: 'accepted' | 'delivered' | 'undelivered' | 'unconfirmed';
  detail?: string;
}

export interface SteeringProgress {
  /** Why this run cannot be steered. */
  obstacle?: string;
  outcomes: SteerOutcome[];
}

/** A provider's refusal that time will lift, such as a subscription's five-hour limit. */
export interface UsageLimit {
  message: string;
  resetsAt?: string | undefined;
}

export interface RunProgress {
  status: 'queued' | 'running' | 'awaiting_approval';
  /** Why the run is not moving. */
  reason?: string;
  startedAt?: string;
  externalRunId?: string;
  sessionId?: string;
  approval?: Approval;
  /** Left out by an executor that cannot steer. */
  steering?: SteeringProgress;
  /** With `queued`: the run is waiting out its `nth` limit. */
  limit?: UsageLimit & { nth: number };
}

export interface Usage {
  inputTokens?: number;
  outputTokens?: number;
  totalTokens?: number;
  costUsd?: number;
  model?: string;
  turns?: number;
}

/** What is known of an attempt that a stop or a crash of the runner cut short. */
export interface Interruption {
  sessionId?: string | undefined;
  folder?: string | undefined;
  startedAt?: string | undefined;
  /** How much of the timeout the run has used, earlier attempts included. */
  secondsUsed: number;
  /** Counts against `maxCostUsd` when the attempt's real cost is unknown. */
  estimatedCostUsd?: number | undefined;
}

export interface RunResult {
  status: 'completed' | 'failed' | 'canceled';
  /** With another status: the agent did finish its work, though the run was stopped or failed. */
  agentCompleted?: boolean;
  output?: string;
  error?: string;
  usage?: Usage;
  /** With `failed`: a usage limit was the cause. `createExecutor` acts on it, and does not pass it on. */
  limit?: UsageLimit | undefined;
  /** With `failed`: another attempt can take the work up. `createExecutor` acts on it, and does not pass it on. */
  interruption?: Interruption | undefined;
  /** Added by the lane, never by an executor. */
  evidence?: Evidence;
}

/** A result means that the agent is free. `detached` leaves the run as its checkpoint describes it. */
export type RunOutcome = RunResult | 'detached';

/** The facts of one run that its contract is judged by. Null means that the executor cannot learn the fact. */
export interface Observation {
  model?: string | null | undefined;
  contextWindow?: number | null | undefined;
  turns?: number | null | undefined;
  costUsd?: number | null | undefined;
  /** A tool that has run. */
  tool?: string | undefined;
}

export interface ContractWatch {
  /** After a breach the run counts as canceled, and whatever result follows becomes a failure. */
  readonly breach: string | undefined;
  observe(facts: Observation): void;
}

/** What the server has read of a run's item, for a lane's context folder. */
export interface ItemContext {
  /** `data` is in base64. */
  files: { name: string; about: string; data: string }[];
  /** Lines for the prompt. */
  brief: string[];
  /** Why it could not be read, and whether asking again may help. */
  problem?: string;
  mayPass?: boolean;
}

/** One run, as the runner lends it to an executor. */
export interface RunContext {
  readonly request: RunRequest;
  /** Decides what each process of the run may touch. */
  readonly isolation: Isolation;
  /** What was last saved, by this process or an earlier one. Null means that nothing of the run has begun. */
  readonly checkpoint: unknown;
  /** The cursor of the last entry that the transcript kept, by this process or an earlier one. */
  readonly cursor: string | undefined;
  /** The runner masks whole texts. An executor that cuts a text into pieces must not cut inside one of these. */
  readonly secrets: readonly string[];
  readonly isCanceled: boolean;
  /** The server has said that the agent asked a question with its tool. */
  readonly hasAsked?: boolean;
  /** Every steering text so far, oldest first. */
  readonly steers: readonly Steer[];
  /** How many times the server has ended a wait for a usage limit. Absent with no server, where a limit fails the run. */
  readonly limitWaitsEnded?: number;
  /**
   * Whether this process has fetched the server's controls, so that a cancel made while the runner was away is known.
   * Absent with no server, where an interruption fails the run.
   */
  readonly hasHeardFromServer?: boolean;
  /** The agent's config has changed. An executor that is stuck may detach, to be called again under the new one. */
  readonly isOutdated: boolean;
  /** The runner is stopping: detach from work that can outlive it, and end work that cannot. */
  readonly shutdown: AbortSignal;
  /** Woken by a cancel, an answer, a steer, a config change and shutdown. The executor may wake it too. */
  readonly wakeup: Wakeup;
  /** Added by `createExecutor`, not by the runner. */
  readonly watch?: ContractWatch;

  /** Adds to `secrets`, for those that come to light in the run. */
  learnSecrets?(secrets: readonly string[]): void;
  /** At shutdown, asks for time to finish work that cannot be resumed. The signal aborts when that time is over. */
  askForGrace?(): AbortSignal | undefined;
  /** Asks the server why the run's branch must not be pushed now, if anything speaks against it. Never throws. */
  obstacleToPush?(signal: AbortSignal): Promise<string | undefined>;
  /** Has the server read the discussion of the run's item. Never throws. Absent with no server. */
  readDiscussion?(signal: AbortSignal): Promise<ItemContext>;
  /** Resolves once the checkpoint is on disk. Save before doing anything that must not be done twice. */
  save(checkpoint: unknown): Promise<void>;
  /** Keeps the entry and the cursor together, so a source resumed from `cursor` neither repeats nor skips. */
  log(entry: TranscriptEntry, cursor?: string): void;
  /** Replaces the earlier progress. Repeating it costs nothing. */
  report(progress: RunProgress): void;
  /**
   * Resolves to true once the server has stored the file, or to false if it will not. It waits out an outage, and throws
   * at shutdown. Absent with no server.
   */
  sendFile?(id: string, content: Buffer): Promise<boolean>;
  /** Gives the result early. The agent stays occupied until `execute` returns, and later results are ignored. */
  conclude(result: RunResult): void;
  /** The choice, or the words that answer a clarifying question. */
  answerTo(approvalId: string): string | undefined;
}

/** A field is absent where the agent does not report it. */
export interface AgentInventory {
  model?: string;
  provider?: string;
  toolsets?: string[];
  skills?: string[];
}

/** Drives one configured agent. */
export interface Executor {
  readonly concurrency: number;
  /** Names what its runs compete for, such as a Hermes profile. It stays when the agent is renamed, and is no secret. */
  readonly resource: string;
  /** Credentials in its config, to be masked wherever they turn up. */
  readonly secrets: readonly string[];
  /** Starts the run, or picks it up from its checkpoint, and sees it to its end. An outage is waited for. */
  execute(run: RunContext): Promise<RunOutcome>;
  /** Why `execute` would fail this request before starting anything, if it would. Does no I/O. */
  refusalOf?(request: RunRequest): string | undefined;
  /** Why the service behind the agent does not answer, if it does not. Absent when there is none. Never throws. */
  check?(signal: AbortSignal): Promise<string | undefined>;
  /** Never throws. */
  describe?(signal: AbortSignal): Promise<AgentInventory>;
}

export interface ExecutorType<Schema extends z.ZodType> {
  schema: Schema;
  /** The limits of a contract that it passes on to the agent, or watches. Any other is refused. */
  enforces: readonly (keyof Contract)[];
  create(agent: z.output<Schema>): Executor;
  /** Ends a begun run whose agent has left the config. Absent when that takes the agent's credentials. */
  settle?: (run: RunContext) => Promise<RunOutcome>;
  /** Removes what a run's attempts shared, once the last has ended. Never throws. */
  cleanUp?: (run: RunContext) => Promise<void>;
  /** A run that one such executor began can be taken up by another. */
  isResumable?: true;
}
