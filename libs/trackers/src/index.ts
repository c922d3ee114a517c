export type * from './code-host.js';
export * from './project-access.js';
export * from './registry.js';
export * from './source.js';
export * from './tokens.js';
export * from './tracker-error.js';
export * from './tracker.js';
export { sightingOfBead, storeOfBead } from './beads/beads-project.js';
export { githubHostOf } from './github/github-project.js';
