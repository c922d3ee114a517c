import { Option, type Command } from 'commander';
import type { LaunchOptions } from '../../lifecycle/start.js';
import type { InstallOptions } from '../../service/install.js';
import { configOption, modeOption, type Verb } from '../helpers/verb.js';

export function lifecycleVerbs(program: Verb): void {
  program
    .command('start')
    .description('start in the background, or start the service, and wait until it is healthy')
    .addOption(modeOption())
    .addOption(configOption())
    .option('--foreground', 'stay in this terminal')
    .action(async (options: LaunchOptions) => (await import('../../lifecycle/start.js')).start(options));
  program
    .command('stop')
    .description('stop what runs in the data folder, and wait until it has drained')
    .action(async () => (await import('../../lifecycle/stop.js')).stop());
  program
    .command('restart')
    .description('stop and start again, unless the config would not start')
    .action(async () => (await import('../../lifecycle/restart.js')).restart());
  program
    .jsonVerb('reload', 'put the config file in force, without a restart')
    .option('-y, --yes', 'do not ask, even if it removes everything')
    .action(async (options: { json?: boolean; yes?: boolean }) =>
      (await import('../../lifecycle/reload.js')).reload(options),
    );
}

export function serviceVerbs(runner: Verb): void {
  runner
    .command('install')
    .description("run this machine's runner, server or all-in-one as a launchd or systemd service")
    .addOption(modeOption())
    .addOption(configOption())
    .addOption(
      new Option('--manager <name>', 'the default is launchd on macOS, else systemd').choices(['launchd', 'systemd']),
    )
    .option('--print', 'print the unit or plist, and change nothing')
    .action(async (_options, command: Command) =>
      (await import('../../service/install.js')).install(command.optsWithGlobals<InstallOptions>()),
    );
  runner
    .command('uninstall')
    .description('stop and remove the service')
    .action(async () => (await import('../../service/install.js')).uninstall());
  runner
    .jsonVerb('status', 'show the service and what is running, and whether it could start again')
    .action(async (options: { json?: boolean }) => (await import('../../service/status.js')).serviceStatus(options));
}
