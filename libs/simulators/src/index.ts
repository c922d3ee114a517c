export type { HermesDialect } from './hermes/dialect.js';
export type { HermesRunStatus } from './hermes/execution.js';
export { type HermesBehaviour, type HermesOptions, HermesSimulator } from './hermes/hermes-simulator.js';
export type { ApprovalChoice } from './hermes/prompts.js';
export type { HermesRun } from './hermes/run.js';
export type { Fault, FaultRule } from './shared/faults.js';
export type { LoggedRequest, Simulator } from './shared/simulator.js';
