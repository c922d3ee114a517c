import { accountKeyOf, newId, type AgentRef } from '#rules';
import type { Hold, Work, WorkRequest } from './request.entity.js';

type Needed = 'orgId' | 'title' | 'work';
type Optional =
  | 'priority'
  | 'runnerId'
  | 'routeId'
  | 'projectId'
  | 'itemId'
  | 'itemKey'
  | 'ref'
  | 'eventId'
  | 'depth'
  | 'retryOf'
  | 'waived';
export type NewRequest = Pick<WorkRequest, Needed> &
  Partial<Pick<WorkRequest, Optional>> & {
    /** Null for whichever agent of `runnerId` is free first. */
    target: AgentRef | null;
  };

/** The account that a target names, unless it names a profile. */
export const loginOf = (target: AgentRef | null) => (target && !target.profile ? accountKeyOf(target) : null);

/** A request that is not stored yet. `Requests.store` gives it its place, and the agent that its login names. */
export function draftRequest<Kind extends Work>(fields: NewRequest & { work: Kind }, hold?: Hold): WorkRequest<Kind> {
  return {
    id: newId('req'),
    orgId: fields.orgId,
    place: 0,
    status: hold ? 'held' : 'waiting',
    holdCode: hold?.code ?? null,
    reason: hold?.reason ?? null,
    waived: fields.waived ?? [],
    deferredFor: null,
    parkedFor: [],
    parkedAt: null,
    priority: fields.priority ?? 0,
    agentProfile: fields.target?.profile ?? null,
    agentLogin: loginOf(fields.target),
    runnerId: fields.runnerId ?? null,
    routeId: fields.routeId ?? null,
    projectId: fields.projectId ?? null,
    itemId: fields.itemId ?? null,
    itemKey: fields.itemKey ?? null,
    ref: fields.ref ?? null,
    title: fields.title,
    eventId: fields.eventId ?? null,
    depth: fields.depth ?? 1,
    work: fields.work,
    retryOf: fields.retryOf ?? null,
    runId: null,
    createdAt: new Date(),
  };
}
