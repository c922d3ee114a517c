export { postgresBackend, redisBackend, type QueueBackend } from './backend.js';
export * from './clock-watch.js';
export * from './pipeline.js';
export * from './queue-names.js';
export * from './queue.module.js';
export * from './queues.js';
export * from './sending-step.js';
export * from './step.js';
export * from './timetable.js';
