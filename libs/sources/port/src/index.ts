export * from './adapter.js';
export * from './code-host.js';
export * from './project-fields.js';
export * from './repository-source.js';
export * from './source.js';
export * from './tracker-error.js';
export * from './tracker.js';
export * from './webhook-signing.js';
