import { TOKEN_PROVIDERS } from '#descriptions';
import { AgentOfferDto, RunnerIdentityDto } from '#domain/fleet';
import { Field, OftenRepeated } from '#platform/http';
import type { ContextFile, Contract, Evidence, LaneOrder } from '#rules';
import type {
  Approval,
  Assignment,
  RunProgress,
  RunResult,
  TranscriptEntry,
  Usage,
  UsageLimit,
} from '#runner/executors';
import { SteeringDto } from './steering.dto.js';

const TRANSCRIPT_LEVELS = ['info', 'warning', 'error'] as const;
const TRANSCRIPT_SOURCES = ['system', 'agent', 'hermes', ...TOKEN_PROVIDERS] as const;
const TRANSCRIPT_KINDS = [
  'lifecycle',
  'agent_message',
  'reasoning',
  'command',
  'file_change',
  'subagent',
  'mcp',
  'warning',
  'error',
  'result',
] as const;
export const APPROVAL_CHOICES = ['once', 'session', 'always', 'deny'] as const;
export const APPROVAL_KINDS = ['approval', 'clarify'] as const;
const CONTROL_TYPES = ['cancel', 'approval', 'clarify', 'steer', 'continue', 'asked'] as const;

export class HelloDto extends RunnerIdentityDto {
  @Field.string('A label for people.', { minLength: 1, maxLength: 200 })
  name!: string;

  @Field.string('The machine it runs on.', { optional: true, maxLength: 255 })
  hostname?: string;

  @Field.string('Its Parallax version.', { optional: true, maxLength: 100 })
  version?: string;

  @Field.objects('Every agent it offers. Replaces the earlier list.', AgentOfferDto)
  agents!: AgentOfferDto[];

  @Field.strings('Ids of the runs in its journal. A started run of this runner that is not among them fails.')
  holding!: string[];
}

export class HeldRunDto {
  @Field.string('A run in the journal.')
  runId!: string;

  @Field.integer('The highest control `seq` it has taken for that run, or 0.', { minimum: 0 })
  controlsSeen!: number;
}

@OftenRepeated
export class PollDto extends RunnerIdentityDto {
  @Field.objects('Every run in its journal, finished ones whose result is not yet acknowledged included.', HeldRunDto)
  holding!: HeldRunDto[];

  @Field.integer('How long to wait for work. 25 by default.', { optional: true, minimum: 0, maximum: 30 })
  waitSeconds?: number;
}

export class ContextFileDto implements ContextFile {
  @Field.string('Lower-case letters, digits, dots, hyphens and underscores.')
  name!: string;

  @Field.string('What the file holds. The prompt lists it beside the name.')
  about!: string;

  @Field.string('Its content.')
  text!: string;
}

export class AssignmentDto implements Assignment {
  @Field.string('The run. Also the idempotency key to start it with.')
  runId!: string;

  @Field.integer('The event that led to the run, for the log.', { optional: true })
  eventId?: number;

  @Field.string('The agent to run.')
  agentProfile!: string;

  @Field.string('For the agent: opens `/v1/agent/*` until its part of the run ends.', { optional: true })
  runKey?: string;

  @Field.string('The rendered prompt.')
  prompt!: string;

  @Field.number('Counted from the moment the agent accepts the run, and paused during an approval.')
  timeoutSeconds!: number;

  @Field.number('How long an approval may stay unanswered.')
  approvalTimeoutSeconds!: number;

  @Field.string("Used instead of the agent's own model.", { nullable: true })
  model!: string | null;

  @Field.string('The earlier session to continue.', { nullable: true })
  sessionId!: string | null;

  @Field.stringsByName('Only for a shell step, whose `prompt` is its command: the values that it gets.', {
    optional: true,
  })
  inputs?: Record<string, string>;

  @Field.schema("Narrows the agent's own contract.", 'Contract', { optional: true })
  contract?: Contract;

  @Field.schema('Where to work, and what to check afterwards. Without it, a lane of its own.', 'LaneOrder', {
    optional: true,
  })
  lane?: LaneOrder;

  @Field.objects("For a lane's agent to read, in the folder `PARALLAX_CONTEXT`.", ContextFileDto, { optional: true })
  contextFiles?: ContextFileDto[];

  @Field.boolean("The work is on a stranger's text or code, so its sandbox limits the network.", { optional: true })
  isUntrusted?: boolean;
}

export class ControlDto {
  @Field.string('The run it is for.')
  runId!: string;

  @Field.integer('Counts from 1 within the run.')
  seq!: number;

  @Field.oneOf(
    'What to do. `continue` ends a wait for a usage limit. After `asked`, nothing is checked or pushed.',
    CONTROL_TYPES,
  )
  type!: (typeof CONTROL_TYPES)[number];

  @Field.string('For `approval` and `clarify`: the `id` of the question being answered.', { optional: true })
  approvalId?: string;

  @Field.oneOf('For `approval`: the answer.', APPROVAL_CHOICES, { optional: true })
  choice?: (typeof APPROVAL_CHOICES)[number];

  @Field.string('For `clarify`: the answer. For `steer`: what to tell the agent. For `cancel`: why, if it is known.', {
    optional: true,
  })
  text?: string;
}

export class WorkDto {
  @Field.objects('Runs to start. One is sent again until the runner lists it in `holding`.', AssignmentDto)
  assignments!: AssignmentDto[];

  @Field.objects('Controls past `controlsSeen`, for held and newly assigned runs, in order.', ControlDto)
  controls!: ControlDto[];
}

export class TranscriptEntryDto implements Omit<TranscriptEntry, 'kind' | 'source'> {
  @Field.string('A short heading, such as a tool name.', { optional: true })
  title?: string;

  @Field.string('The text.')
  message!: string;

  @Field.oneOf('How serious it is.', TRANSCRIPT_LEVELS)
  level!: (typeof TRANSCRIPT_LEVELS)[number];

  @Field.oneOf('What it records.', TRANSCRIPT_KINDS)
  kind!: (typeof TRANSCRIPT_KINDS)[number];

  @Field.oneOf('Who said it.', TRANSCRIPT_SOURCES)
  source!: (typeof TRANSCRIPT_SOURCES)[number];

  @Field.string('Shared by entries that belong together, such as the start and end of a tool call.', { optional: true })
  groupId?: string;

  @Field.time('When it happened.')
  ts!: string;
}

export class ReportedEntryDto extends TranscriptEntryDto {
  @Field.integer('Grows within the run, also across restarts. One at or below the highest stored is a repeat.', {
    minimum: 1,
  })
  seq!: number;
}

export class ApprovalDto implements Omit<Approval, 'kind'> {
  @Field.string('Names this one question, so a late answer cannot approve the next.')
  id!: string;

  @Field.oneOf('Leave to run a command, which is the default, or a clarifying question.', APPROVAL_KINDS, {
    optional: true,
  })
  kind?: (typeof APPROVAL_KINDS)[number];

  @Field.string('For `clarify`: what the agent asks.', { optional: true })
  question?: string;

  @Field.boolean('For `clarify`: the answer may name several of the choices.', { optional: true })
  multiSelect?: boolean;

  @Field.string('The command that the agent wants to run.', { optional: true })
  command?: string;

  @Field.string('Why it needs approval.', { optional: true })
  description?: string;

  @Field.strings('The answers on offer. For `clarify` they are suggestions, and there may be none.')
  choices!: string[];

  @Field.time('When the agent asked.')
  requestedAt!: string;

  @Field.time("The nearer of the route's deadline and the agent's own.")
  expiresAt!: string;
}

export class UsageDto implements Usage {
  @Field.integer('Tokens read.', { optional: true, minimum: 0 })
  inputTokens?: number;

  @Field.integer('Tokens written.', { optional: true, minimum: 0 })
  outputTokens?: number;

  @Field.integer('Both together.', { optional: true, minimum: 0 })
  totalTokens?: number;

  @Field.number('Dollars, when the executor knows.', { optional: true, minimum: 0 })
  costUsd?: number;

  @Field.string('The model that really served the run.', { optional: true })
  model?: string;

  @Field.integer('Calls of the model, when the executor knows.', { optional: true, minimum: 0 })
  turns?: number;
}

export class UsageLimitDto implements UsageLimit {
  @Field.integer('Counts the limits that the run has met, from 1. It goes on at the `continue` of that number.', {
    minimum: 1,
    maximum: 1000,
  })
  nth!: number;

  @Field.string("The provider's words.", { maxLength: 1000 })
  message!: string;

  @Field.time('When the provider says that the limit ends.', { optional: true })
  resetsAt?: string;
}

export class ProgressDto implements Omit<RunProgress, 'approval'> {
  @Field.oneOf('`queued` until the agent has accepted the run.', ['queued', 'running', 'awaiting_approval'])
  status!: 'queued' | 'running' | 'awaiting_approval';

  @Field.string('Why it is not moving, such as an unreachable gateway.', { optional: true })
  reason?: string;

  @Field.time('When the agent accepted the run.', { optional: true })
  startedAt?: string;

  @Field.string("The executor's own id for the run.", { optional: true })
  externalRunId?: string;

  @Field.string("The executor's session.", { optional: true })
  sessionId?: string;

  @Field.object('The open question, while `awaiting_approval`.', ApprovalDto, { optional: true })
  approval?: ApprovalDto;

  @Field.object('Left out by a runner that cannot steer at all.', SteeringDto, { optional: true })
  steering?: SteeringDto;

  @Field.object('With `queued`: the agent has reached a usage limit, and the run waits.', UsageLimitDto, {
    optional: true,
  })
  limit?: UsageLimitDto;
}

export class ResultDto implements RunResult {
  @Field.oneOf('How it ended.', ['completed', 'failed', 'canceled'])
  status!: 'completed' | 'failed' | 'canceled';

  @Field.boolean('With another status: the agent did finish its work, though the run was stopped or failed.', {
    optional: true,
  })
  agentCompleted?: boolean;

  @Field.string("The agent's answer.", { optional: true })
  output?: string;

  @Field.string('Why it failed.', { optional: true })
  error?: string;

  @Field.object('What it used.', UsageDto, { optional: true })
  usage?: UsageDto;

  @Field.schema('What the runner found in its lane. The server judges it.', 'Evidence', { optional: true })
  evidence?: Evidence;

  @Field.time('When it ended.')
  endedAt!: string;
}

/** Safe to repeat. Its parts apply in the order of the fields. */
export class ReportDto extends RunnerIdentityDto {
  @Field.objects('New transcript entries, oldest first.', ReportedEntryDto, { optional: true })
  entries?: ReportedEntryDto[];

  @Field.object('The latest state. Send it with the result too, if it has not been acknowledged.', ProgressDto, {
    optional: true,
  })
  progress?: ProgressDto;

  @Field.object("The executor's word that the run is over. It frees the agent.", ResultDto, { optional: true })
  result?: ResultDto;
}
