export { Answers } from './answers.js';
export * from './channel.dto.js';
export * from './channels.js';
export * from './channels.module.js';
export * from './messages.js';
export * from './readers.js';
