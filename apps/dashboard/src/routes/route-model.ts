import type { Route, RouteInput, SourceDto } from '#sdk';
import { textAt } from '../forms/paths.js';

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

export function agentNameOf({ target: { agentRef, workflowId } }: Route, sources: SourceDto[]): string {
  if (workflowId) return `Workflow ${workflowId}`;
  if (agentRef.profile) return agentRef.profile;
  const account = sources.find((source) => source.account && source.account.id.name in agentRef)?.account;
  if (!account) return '';
  return account.kind === 'login' ? `@${textAt(agentRef, account.id.name)}` : `By ${account.id.label}`;
}

/** Drops the read-only field, so that the route can be sent back to the API. */
export function toInput({ managedBy, ...route }: Route): RouteInput {
  return route;
}
