export { connect, type Connection } from './connection.js';
export { migrate } from './data-source.js';
export * from './database.js';
export * from './database.module.js';
export * from './signals.js';
export * from './sql.js';
