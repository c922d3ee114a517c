import type { ApplyOptions } from '../../config/apply-file.js';
import type { Session, Verb } from '../helpers/verb.js';

const FILE = 'a config file or a list of routes, as YAML or JSON; - is stdin';

export function configVerbs(program: Verb): void {
  program
    .apiVerb(
      'apply',
      "save a file's projects, routes, workflows and budgets together, or nothing",
      async (session: Session, options: ApplyOptions) =>
        (await import('../../config/apply-file.js')).applyFile(session, options),
    )
    .requiredOption('-f, --file <file>', FILE)
    .option('--dry-run', 'show what would change, and write nothing')
    .option('--prune', "in the file's sections, remove what was made through the API and is not listed")
    .option('-y, --yes', 'do not ask, even if --prune removes everything');
  program
    .jsonVerb('validate', 'check a config file, without a server')
    .option('-f, --file <file>', `${FILE} (default: parallax.yaml in the data folder)`)
    .action(async (options: { file?: string; json?: boolean }) =>
      (await import('../../config/validate-file.js')).validateFile(options),
    );
  program
    .command('schema')
    .description("print the config file's JSON Schema, for editors")
    .action(async () => {
      const { configJsonSchema } = await import('../../config/config-schema.js');
      process.stdout.write(`${JSON.stringify(configJsonSchema(), null, 2)}\n`);
    });
}
