export { startRunner, type Grace, type Runner } from '#runner';
export * from './runner-config.js';
