export type { UsageLimitDto } from './protocol/protocol.dto.js';
export * from './receipts.js';
export * from './run-lifecycle.js';
export { AWAITS_HELP, HOLDS_AGENT, TOKENS_USED } from './run-sql.js';
export { RunDto, toRunDto } from './run.dto.js';
export * from './run.entity.js';
export * from './runs.js';
export * from './runs.module.js';
export { RunControls } from './run-controls.js';
