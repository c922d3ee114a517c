export * from './applier.js';
export * from './apply.dto.js';
export * from './apply.module.js';
export * from './plan.js';
