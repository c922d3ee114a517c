export * from './destinations/notification-settings.js';
export * from './notifications.module.js';
