export * from './agent-offer.dto.js';
export * from './agents.js';
export * from './fleet.module.js';
export * from './runner-reports.dto.js';
export * from './runners.js';
