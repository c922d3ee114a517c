import { Option } from 'commander';
import { configOption, type Verb } from '../helpers/verb.js';
import { serviceVerbs } from '../machine/lifecycle.js';

interface ServeOptions {
  config?: string;
  demo?: boolean;
}

export function serveVerbs(program: Verb): void {
  program
    .command('up')
    .description('run a server and a runner in one process')
    .addOption(configOption())
    .addOption(new Option('--demo', 'use a simulated tracker and Hermes, and keep nothing').conflicts('config'))
    .action(async (options: ServeOptions) =>
      options.demo ? (await import('../../serve/demo.js')).demo() : (await import('../../serve/up.js')).up(options),
    );
  program
    .command('server')
    .description('run the server alone')
    .addOption(configOption())
    .action(async (options: ServeOptions) => (await import('../../serve/server.js')).server(options));
  const runner = program
    .command('runner')
    .description('run a runner alone; with install, uninstall or status, manage the service')
    .addOption(configOption())
    .action(async (options: ServeOptions) => (await import('../../serve/runner.js')).runner(options));
  serviceVerbs(runner);
}
