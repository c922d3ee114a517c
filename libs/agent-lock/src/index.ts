export * from './admissions.js';
export * from './agent-lock.module.js';
export * from './budgets/budgets.js';
export * from './known-names.js';
export * from './line-view.js';
export * from './request.entity.js';
export * from './requests.js';
export * from './waits.js';
