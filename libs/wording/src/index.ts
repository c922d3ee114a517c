// This lib is pure, so that the dashboard, server and CLI can share it. It imports no package, since `--help` loads it.
export * from './board.js';
export * from './channels.js';
export * from './numbers.js';
export * from './pauses.js';
export * from './people.js';
export * from './problems.js';
export * from './projects.js';
export * from './report.js';
export * from './statuses.js';
export * from './text.js';
export * from './transcripts.js';
export * from './triggers.js';
export * from './webhooks.js';
