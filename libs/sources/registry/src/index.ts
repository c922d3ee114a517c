export * from './project-access.js';
export * from './registry.js';
export * from './tokens.js';
