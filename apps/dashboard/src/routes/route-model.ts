import type { Route, RouteInput } from '#sdk';

export type TriggerType = Route['trigger']['type'];

export const PULL_REQUEST_TRIGGERS: TriggerType[] = [
  'pr_event',
  'pr_review_requested',
  'pr_review',
  'check_failed',
  'pr_merged',
];

/** The triggers that are about an issue or a pull request, to which an outcome can be written. */
export const ITEM_TRIGGERS: TriggerType[] = [...PULL_REQUEST_TRIGGERS, 'ticket', 'comment', 'manual'];

export function agentNameOf({ target: { agentRef, workflowId } }: Route): string {
  if (workflowId) return `Workflow ${workflowId}`;
  return agentRef.profile ?? (agentRef.githubLogin ? `@${agentRef.githubLogin}` : 'By Linear user');
}

/** Drops the read-only field, so that the route can be sent back to the API. */
export function toInput({ managedBy, ...route }: Route): RouteInput {
  return route;
}
