export * from './definitions/workflow-warnings.js';
export * from './definitions/workflow-writer.js';
export * from './workflows.module.js';
