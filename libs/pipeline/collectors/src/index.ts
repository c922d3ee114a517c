export { ClosedItems, closingOf } from './closing/closed-items.js';
export { RunEndReads } from './run-end-reads.js';
export * from './collectors.module.js';
export { AgentAccounts } from './observation/agent-accounts.js';
export { asOwn, UNKNOWN_ACTOR, type ChangeAuthor } from './observation/attribution.js';
export * as observation from './observation/observation-plan.js';
export { PollSchedules } from './poll-schedules.js';
export { Webhooks } from './webhooks/webhooks.js';
