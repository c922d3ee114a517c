export { readAccess } from './github-access.js';
export * from './github-adapter.js';
export * from './github-api.js';
export * from './github-project.js';
