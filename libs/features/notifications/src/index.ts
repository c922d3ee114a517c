export { Alerts } from './alerts/alerts.js';
export { DiskAlarm } from './alerts/disk-alarm.js';
export { DeliveryPlanner } from './delivery-planner.js';
export { DestinationSecrets } from './destinations/destination-secrets.js';
export * from './destinations/notification-settings.js';
export * from './notifications.module.js';
export { DailyReports } from './slack/daily-reports.js';
