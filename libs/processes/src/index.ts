export { endProcessesOf, RUN_ID_VARIABLE, type Leader, type Patience } from './ending.js';
export { outputOf } from './output.js';
export { processTable } from './process-table.js';
export { RunProcess, type Launch, type ProcessKind } from './run-process.js';
export type { Confinement } from './sandbox/confinement.js';
export { isolationSchema, type IsolationConfig } from './sandbox/grants.js';
export { CERTIFICATE_VARIABLES } from './sandbox/toolchains.js';
export { Isolation, type Subject } from './sandbox/isolation.js';
export { explainFailure, sandboxProblem, type SandboxProblem } from './sandbox/probe.js';
