import {
  runIdOf,
  type Ending,
  type GateOpening,
  type Start,
  type StepResult,
  type WorkflowEvent,
} from './workflow-events.js';

export const ATTEMPT_STATUSES = [
  ...(['running', 'waiting', 'completed', 'requested', 'failed', 'canceled'] as const),
  ...(['approved', 'rejected', 'lapsed'] as const),
];

/** One execution of a step. */
export interface Attempt extends Omit<StepResult, 'status'> {
  step: string;
  /** Counts the step's attempts from 1. */
  round: number;
  status: (typeof ATTEMPT_STATUSES)[number];
  requestId?: string | undefined;
  /** The step that its failure sent the run back to. */
  backTo?: string | undefined;
  gate?: GateOpening;
  by?: string;
  note?: string | null;
  startedAt: Date;
  endedAt?: Date;
}

export interface WorkflowRun extends Start {
  id: string;
  orgId: string;
  /** The id of its first event. */
  place: number;
  lastEventId: number;
  depth: number;
  startedBy: string;
  attempts: Attempt[];
  ending?: Ending;
  error?: string | undefined;
  createdAt: Date;
  updatedAt: Date;
  endedAt?: Date;
}

/** The attempt that the run is waiting on, if any. */
export function openAttempt({ attempts }: WorkflowRun): Attempt | undefined {
  const last = attempts.at(-1);
  return last?.endedAt ? undefined : last;
}

export const latestOf = ({ attempts }: WorkflowRun, step: string) => attempts.findLast((tried) => tried.step === step);

export const nextRoundOf = (run: WorkflowRun, step: string) => (latestOf(run, step)?.round ?? 0) + 1;

/** Computes a workflow run from its stream. Returns undefined for an empty stream. */
export function foldWorkflowRun([first, ...rest]: readonly WorkflowEvent[]): WorkflowRun | undefined {
  if (first?.type !== 'workflow.started') return undefined;
  const { id: place, orgId, depth, actor: startedBy, createdAt } = first;
  const run: WorkflowRun = {
    ...first.data,
    lastEventId: place,
    id: runIdOf(first.stream),
    orgId,
    place,
    depth,
    startedBy,
    attempts: [],
    createdAt,
    updatedAt: createdAt,
  };
  return applyEvents(run, rest);
}

/** Changes `run` by its later events. */
export function applyEvents(run: WorkflowRun, events: readonly WorkflowEvent[]): WorkflowRun {
  for (const event of events) apply(run, event);
  return run;
}

function apply(run: WorkflowRun, event: WorkflowEvent): void {
  run.lastEventId = event.id;
  const at = (run.updatedAt = event.createdAt);
  const begin = (step: string, more: Pick<Attempt, 'status' | 'requestId' | 'gate'>) =>
    void run.attempts.push({ step, round: nextRoundOf(run, step), startedAt: at, ...more });
  const end = (more: Partial<Attempt>) => void Object.assign(openAttempt(run) ?? {}, more, { endedAt: at });

  switch (event.type) {
    case 'workflow.started':
      return;
    case 'workflow.step_started':
      return begin(event.data.step, { status: 'running', requestId: event.data.requestId });
    case 'workflow.step_ended':
      return end(event.data);
    case 'gate.opened': {
      const { step, gateId, shown, contentHash, approvers, excluded } = event.data;
      return begin(step, { status: 'waiting', gate: { gateId, shown, contentHash, approvers, excluded } });
    }
    case 'gate.approved':
    case 'gate.rejected':
      return end({
        status: event.type === 'gate.approved' ? 'approved' : 'rejected',
        by: event.actor,
        note: event.data.note,
      });
    case 'gate.lapsed':
      return void Object.assign(run.attempts.find(({ gate }) => gate?.gateId === event.data.gateId) ?? {}, {
        status: 'lapsed',
      });
    case 'workflow.completed':
    case 'workflow.failed':
    case 'workflow.rejected':
    case 'workflow.canceled':
      end({ status: 'canceled' });
      Object.assign(run, { ending: event.type.slice('workflow.'.length), error: event.data.error, endedAt: at });
  }
}
