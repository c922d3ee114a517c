export * from './github-adapter.js';
export * from './github-project.js';
