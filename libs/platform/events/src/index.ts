export * from './audit-trail.js';
export * from './event-log.js';
export * from './event.entity.js';
export * from './events.module.js';
export * from './hook.js';
export * from './publisher.js';
export { oldEvents } from './retention.js';
export * from './streams.js';
