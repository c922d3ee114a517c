export * from './gitea-adapter.js';
export * from './gitea-project.js';
