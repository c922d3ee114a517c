export * from './credentials.js';
export * from './registry.js';
