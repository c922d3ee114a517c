export { startRunner, type Grace, type Runner } from '#runner/core';
export * from './runner-config.js';
