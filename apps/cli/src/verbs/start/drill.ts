import type { DrillOptions } from '#apps/drill';
import { wholeNumber, type Verb } from '../helpers/verb.js';

export type DrillFlags = Omit<
  DrillOptions,
  'bin' | 'seed' | 'pullRequests' | 'signal' | 'server' | 'onProgress' | 'onLeft'
> & {
  provider?: string;
  apiUrl?: string;
  tokenEnv?: string;
  seed?: string;
  pullRequests?: number;
  json?: boolean;
};

export function drillVerb(program: Verb): void {
  program
    .command('drill')
    .description('kill a scratch Parallax again and again, and count what it loses or doubles')
    .option('--seed <text>', 'repeats the plan of an earlier drill (default: a new one)')
    .option('--triggers <count>', 'how many items get their label', wholeNumber(1, 20_000), 200)
    .option(
      '--pull-requests <count>',
      'how many issues are followed to a merge, on real git (default: one for every 50 triggers)',
      wholeNumber(0, 500),
    )
    .option('--kills <count>', 'how many times a server or runner gets SIGKILL', wholeNumber(0, 2000), 10)
    .option('--agents <count>', 'how many agents share the work', wholeNumber(1, 100), 20)
    .option('--database-url <url>', 'a Postgres on which it may make a database, and cut the connections to that')
    .option('--redis-url <url>', 'with that, a Redis on which it may make keys, and wipe them')
    .option(
      '--provider <name>',
      'the kind of a real forge, on which it makes a repository of its own (default: simulators)',
    )
    .option('--api-url <url>', "with that, the forge's API")
    .option('--token-env <name>', 'with that, the environment variable that holds a token which may make a repository')
    .option('--keep', 'keep the logs, the data, the database and the repository')
    .option('--json', 'print JSON, for scripts')
    .action(async (flags: DrillFlags) => (await import('../../serve/drill.js')).runDrill(flags));
}
