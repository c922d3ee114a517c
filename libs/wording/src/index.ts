// Pure, so that the dashboard can share it with the server and the CLI. It imports no package, since `--help` loads it.
export * from './projects.js';
export * from './spelled-out.js';
export * from './size.js';
export * from './statuses.js';
export * from './text.js';
export * from './transcripts.js';
export * from './triggers.js';
