export * from './linear-adapter.js';
export * from './linear-api.js';
export * from './linear-items.js';
export * from './linear-project.js';
export * from './linear-warnings.js';
