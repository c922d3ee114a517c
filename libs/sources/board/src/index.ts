export * from './board-adapter.js';
