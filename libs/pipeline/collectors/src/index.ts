export { ClosedItems, closingOf } from './closing/closed-items.js';
export * from './collectors.module.js';
export { asOwn, type Doer } from './observation/attribution.js';
export * as observation from './observation/observation-plan.js';
