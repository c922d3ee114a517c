export * from './collectors.module.js';
