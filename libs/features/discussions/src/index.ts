export * from './discussions.module.js';
