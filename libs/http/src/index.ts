export * from './deployment.js';
export * from './error.filter.js';
export * from './field.js';
export * from './operation.js';
export * from './paging.js';
export * from './refusals.js';
export * from './request-guards.js';
export * from './validation.js';
