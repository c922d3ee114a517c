export * from './runner.js';
export { beadsStoresSchema, type BeadsStoreConfig } from './beads/store-config.js';
export { doesBdLackDolt, inspectStore } from './beads/inspect-store.js';
