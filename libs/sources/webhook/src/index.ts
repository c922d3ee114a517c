export * from './webhook-adapter.js';
