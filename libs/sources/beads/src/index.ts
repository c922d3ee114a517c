export * from './beads-adapter.js';
export * from './beads-project.js';
