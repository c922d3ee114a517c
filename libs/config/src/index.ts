export * from './config-file.js';
export * from './errors.js';
export * from './folder-lock.js';
export * from './logger.js';
export * from './saved-login.js';
export * from './settings.js';
export * from './version.js';
