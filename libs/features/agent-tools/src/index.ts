export * from './agent-tools.module.js';
