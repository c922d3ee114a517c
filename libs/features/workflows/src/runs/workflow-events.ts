import type { Located } from '#descriptions';
import type { LoggedEvent } from '#platform/events';
import type { TRIGGER_FIELDS } from '#rules';

export const ORIGINS = ['manual', 'schedule', 'event', 'route'] as const;

export const ENDINGS = ['completed', 'failed', 'rejected', 'canceled'] as const;
export type Ending = (typeof ENDINGS)[number];

/** All that a run is given. Nothing of it changes afterwards, whatever becomes of the item or the event. */
export interface Start {
  workflowId: string;
  version: number;
  name: string;
  title: string;
  input: string;
  origin: (typeof ORIGINS)[number];
  trigger: Partial<Record<(typeof TRIGGER_FIELDS)[number], string | null | undefined>>;
  causeEventId?: number | null | undefined;
  /** The workflow run that a person ran again as this one. */
  retryOf?: string;
  /** The workflows whose events led to it. */
  lineage?: string[];
  /** A stranger caused the run, so its steps get only a stranger's trust. */
  byStranger?: boolean | undefined;
  /** The run that stands for the whole workflow, when it was started through an agent's line. */
  parent?: {
    runId: string;
    routeId: string | null;
    priority: number;
    itemId: number | null;
    timeoutSeconds: number;
    approvalTimeoutSeconds: number;
  };
}

/** `requested` is the end of an agent step that does not wait. */
export interface StepResult {
  status: 'completed' | 'requested' | 'failed' | 'canceled';
  runId?: string | undefined;
  output?: string | undefined;
  summary?: string | undefined;
  error?: string | undefined;
}

/** Someone who asked for a workflow run's work: a person by id, or an account on a project's tracker. */
export type Requester = { personId: string } | { account: string; tracker: Located };

/** Who may answer a gate. Both fields are fixed as it opens. */
export interface GateRules {
  approvers?: string[] | undefined;
  excluded?: Requester[] | undefined;
}

export interface GateOpening extends GateRules {
  gateId: string;
  /** Exactly what the person is shown. */
  shown: string;
  contentHash: string;
}

export interface GateAnswer {
  gateId: string;
  note: string | null;
  contentHash: string;
  previous: string | null;
  signature: string;
}

/** What a workflow run's stream holds. These are stored, so a field may be added but never changed. */
export type WorkflowEventData =
  | { type: 'workflow.started'; data: Start }
  | { type: 'workflow.step_started'; data: { step: string; requestId?: string } }
  | { type: 'workflow.step_ended'; data: StepResult & { step: string; backTo?: string | undefined } }
  | { type: 'gate.opened'; data: GateOpening & { step: string; title: string } }
  | { type: 'gate.approved' | 'gate.rejected'; data: GateAnswer }
  | { type: 'gate.lapsed'; data: { gateId: string } }
  | { type: `workflow.${Ending}`; data: { error?: string | undefined } };

export type WorkflowEvent = LoggedEvent & WorkflowEventData;

export const STREAM_KIND = 'workflow';
export const streamOf = (workflowRunId: string) => `${STREAM_KIND}/${workflowRunId}`;
export const runIdOf = (stream: string | null) => stream?.slice(streamOf('').length) ?? '';
