export { DecisionLogger } from './decision-logger.js';
export * from './health.js';
export { Measurements } from './metrics/measurements.js';
export * from './operations.module.js';
