export { WorkflowSection } from './definitions/workflow-section.js';
export * from './definitions/workflow-warnings.js';
export * from './definitions/workflow-writer.js';
export { Workflows } from './definitions/workflows.js';
export { ParentRuns } from './runs/parent-runs.js';
export { WorkflowRuns } from './runs/workflow-runs.js';
export { EventTriggers } from './triggers/event-triggers.js';
export * from './workflows.module.js';
