import type { Command } from 'commander';
import type { InstallOptions } from '../../config/skills.js';
import { clientVerb, verbGroup } from '../helpers/verb.js';

export function skillsVerbs(program: Command): void {
  const skills = verbGroup(program, 'skills', "teach a Hermes agent to use Parallax's tools");
  clientVerb(skills, 'list', 'list the skills that come with Parallax (the default)', true).action(
    async (options: { json?: boolean }) => (await import('../../config/skills.js')).listSkills(options),
  );
  clientVerb(skills, 'install [names...]', 'copy skills into a Hermes profile on this machine (default: all)')
    .requiredOption('--profile <name>', 'the Hermes profile, or "default"')
    .option('--hermes-home <folder>', 'where Hermes is installed (default: HERMES_HOME, or ~/.hermes)')
    .option('--force', 'replace a skill that is there and differs')
    .action(async (names: string[], options: InstallOptions) =>
      (await import('../../config/skills.js')).installSkills(names, options),
    );
}
