export * from './drill.js';
export { audit } from './audit.js';
export { SettableClock } from './settable-clock.js';
export { query, Storage } from './storage.js';
export { answerTo } from './world.js';
