export * from './linear-adapter.js';
export * from './linear-project.js';
