export { endProcessesOf, RUN_ID_VARIABLE, type Leader, type Patience } from './ending.js';
export { outputOf } from './output.js';
export { processTable } from './process-table.js';
export { RunProcess, type Launch, type ProcessKind } from './run-process.js';
