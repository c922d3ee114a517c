export { auditedCallOf } from './audit/audit.interceptor.js';
export { DecisionLogger } from './decision-logger.js';
export * from './health.js';
export { MetricsRecorder } from './metrics/metrics-recorder.js';
export * from './operations.module.js';
