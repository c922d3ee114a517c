#!/usr/bin/env node
import { Command } from 'commander';

const program = new Command('parallax');

program
  .command('up')
  .option('--config <file>')
  .action(async (options: { config?: string }) => (await import('./serve/up.js')).up(options));
program
  .command('server')
  .option('--config <file>')
  .action(async (options: { config?: string }) => (await import('./serve/server.js')).server(options));
program
  .command('runner')
  .option('--config <file>')
  .action(async (options: { config?: string }) => (await import('./serve/runner.js')).runner(options));

await program.parseAsync().catch((error: Error) => {
  console.error(error.name === 'SetupError' ? error.message : error.stack);
  process.exit(1);
});
