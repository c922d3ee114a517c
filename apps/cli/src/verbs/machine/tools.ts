import type { InstallOptions } from '../../config/skills.js';
import { configOption, hermesHomeOption, type Verb } from '../helpers/verb.js';

interface BackupFlags {
  withoutSecretKey?: boolean;
  json?: boolean;
}

export function toolVerbs(program: Verb): void {
  program
    .jsonVerb('backup <file>', "write every row of the server's database to a file")
    .action(async (file: string, flags: BackupFlags) => (await import('../../serve/backup.js')).backup(file, flags));
  program
    .jsonVerb('restore <file>', 'fill an empty database, embedded or Postgres, from a backup')
    .option('--without-secret-key', 'go on although the stored tokens cannot be read')
    .action(async (file: string, flags: BackupFlags) => (await import('../../serve/backup.js')).restore(file, flags));
  program
    .jsonVerb('lanes', "list the agents' lanes and branches on this machine")
    .addOption(configOption())
    .action(async (options: { config?: string; json?: boolean }) =>
      (await import('../../config/show-lanes.js')).showLanes(options),
    );
  const skills = program.group('skills', "teach a Hermes agent to use Parallax's tools");
  skills
    .jsonVerb('list', 'list the skills that come with Parallax (the default)', true)
    .action(async (options: { json?: boolean }) => (await import('../../config/skills.js')).listSkills(options));
  skills
    .jsonVerb('install [names...]', 'copy skills into a Hermes profile on this machine (default: all)')
    .requiredOption('--profile <name>', 'the Hermes profile, or "default"')
    .addOption(hermesHomeOption())
    .option('--force', 'replace a skill that is there and differs')
    .action(async (names: string[], options: InstallOptions) =>
      (await import('../../config/skills.js')).installSkills(names, options),
    );
  program
    .command('mcp')
    .description("offer an agent's tools on stdio, with the key in PARALLAX_AGENT_KEY; Hermes starts this itself")
    .option('--server <url>', "the server's address", 'http://127.0.0.1:9370')
    .action(async ({ server }: { server: string }) => (await import('../../serve/mcp.js')).serveMcp(server));
}
