// Pure, and without imports, so that the dashboard can share it with the CLI and the server.
export * from './spelled-out.js';
export * from './size.js';
