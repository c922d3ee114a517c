export * from './effects.js';
export * from './outcomes.module.js';
export * from './settlement.js';
