export * from './github-adapter.js';
export { isGithubStorage } from './github-discussions.js';
export * from './github-project.js';
