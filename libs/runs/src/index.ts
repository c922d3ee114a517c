export * from './run-lifecycle.js';
export * from './run.entity.js';
export * from './runs.js';
export * from './runs.module.js';
