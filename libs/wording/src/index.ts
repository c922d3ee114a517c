// Pure, and without imports from the other libs, so that the dashboard can share it with the CLI and the server.
export * from './projects.js';
export * from './spelled-out.js';
export * from './size.js';
export * from './statuses.js';
export * from './text.js';
export * from './transcripts.js';
export * from './triggers.js';
