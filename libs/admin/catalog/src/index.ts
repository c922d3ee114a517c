export * from './catalog.dto.js';
export * from './catalog.module.js';
