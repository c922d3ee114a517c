export * from './insight.module.js';
export * from './needs/need-source.js';
