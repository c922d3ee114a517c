export * from './verification.module.js';
export { VerifyStep } from './verify.step.js';
export { PushGuard } from './clearance.controller.js';
