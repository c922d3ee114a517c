export * from './beads.module.js';
