export * from './health.js';
export * from './operations.module.js';
