import type { OfferedAgent } from '#domain/fleet';
import type { Run } from '#domain/runs';
import { accountInKey, isWorkflowAgent, workflowIdOf } from '#rules';
import { describeAbsences, isParked } from './parking.js';
import { describePause, pausesOn, type Pause } from './pauses/pauses.js';
import { takesPrompts } from './request-conditions.js';
import { DEFERRALS, type WorkRequest } from './request.entity.js';
import { describeRest, type Rest } from './rests/rests.js';

export const WAIT_CODES = [
  'parked',
  'held',
  'queue-paused',
  'all-paused',
  'agent-paused',
  'route-paused',
  'agent-missing',
  'agent-disabled',
  'agent-offline',
  'agent-resting',
  'item-in-flight',
  'deferred',
  'agent-busy',
  'next',
] as const;

export interface Wait {
  code: (typeof WAIT_CODES)[number];
  reason: string;
}

export type ViewedAgent = OfferedAgent & {
  active: Pick<Run, 'id' | 'status' | 'requestId' | 'limitWait'>[];
  waiting: number;
  held: number;
  /** The agent's own pause, or else the pause of everything. */
  pause: Pause | null;
  rest: Rest | null;
};

/** An organization's agents and pauses at one moment. */
export interface Lines {
  agents: Map<string | null, ViewedAgent>;
  /** The workflows that take work. */
  workflowAgents: Set<string | null>;
  pauses: Pause[];
  /** Whether the job queue that serves every line is paused in Bull Board. */
  isQueuePaused: boolean;
}

type WaitingRequest = Pick<WorkRequest, 'agentProfile' | 'routeId'> &
  Partial<Pick<WorkRequest, 'agentLogin' | 'runnerId' | 'deferredFor'>> & { runInFlight: string | null };

/** Yields every reason why a request has no turn, beginning with those that need a person. */
export function* waitsOf(
  request: WaitingRequest,
  { agents, workflowAgents, pauses, isQueuePaused }: Lines,
): Generator<Wait, undefined> {
  const { agentProfile: name, routeId, agentLogin, runnerId, deferredFor, runInFlight } = request;
  const agent = agents.get(name);
  if (isQueuePaused) yield { code: 'queue-paused', reason: 'the queue "agent-lock" is paused in Bull Board' };
  for (const pause of pausesOn(pauses, name, routeId)) {
    yield { code: `${pause.scope}-paused`, reason: describePause(pause) };
  }
  if (name && isWorkflowAgent(name)) {
    const reason = `the workflow "${workflowIdOf(name)}" is missing, disabled or paused`;
    if (!workflowAgents.has(name)) yield { code: 'agent-missing', reason };
  } else if (!agent) {
    const login = agentLogin ? `the login "${accountInKey(agentLogin).id}"` : 'that login';
    const reason = name ? `no runner offers the agent "${name}"` : `not exactly one agent has ${login}`;
    yield { code: 'agent-missing', reason };
  } else if (!agent.enabled) {
    yield { code: 'agent-disabled', reason: `${name} is disabled in its runner's config` };
  } else if (runnerId ? !agent.liveRunnerIds.includes(runnerId) : !agent.liveRunnerIds.length) {
    yield { code: 'agent-offline', reason: `the runner of ${name} is out of contact` };
  }
  if (agent?.rest) yield { code: 'agent-resting', reason: describeRest(agent.rest) };
  if (deferredFor) yield { code: 'deferred', reason: DEFERRALS[deferredFor] };
  if (runInFlight) yield { code: 'item-in-flight', reason: `the item is in flight with run ${runInFlight}` };
  if (agent && agent.active.length >= agent.concurrency) {
    yield { code: 'agent-busy', reason: `${name} is busy with run ${agent.active.map(({ id }) => id).join(', ')}` };
  }
}

export function waitOf(request: WorkRequest & WaitingRequest, lines: Lines): Wait | null {
  if (isParked(request)) return { code: 'parked', reason: describeAbsences(request.parkedFor) };
  if (request.status === 'held') return { code: 'held', reason: request.reason ?? 'held' };
  if (request.status !== 'waiting') return null;
  if (!request.agentProfile && !request.agentLogin) return waitForAnyAgent(request, lines);
  const [first] = waitsOf(request, lines);
  return first ?? { code: 'next', reason: `${request.agentProfile} is free, and its line is being served` };
}

/** The wait of the runner's agent that is nearest to taking it. */
function waitForAnyAgent(request: WorkRequest & WaitingRequest, lines: Lines): Wait {
  const waits = [...lines.agents.values()]
    .filter((agent) => takesPrompts(agent) && agent.runnerIds.includes(request.runnerId ?? ''))
    .flatMap(({ profile }) => waitOf({ ...request, agentProfile: profile }, lines) ?? [])
    .sort((a, b) => WAIT_CODES.indexOf(b.code) - WAIT_CODES.indexOf(a.code));
  const [nearest = { code: 'agent-missing', reason: 'its runner offers no suitable agent' }] = waits;
  return nearest.code === 'agent-busy' && waits.length > 1
    ? { ...nearest, reason: `no agent of its runner is free: ${nearest.reason}` }
    : nearest;
}
