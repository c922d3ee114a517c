import { counted } from '#wording';
import { timeIn, wholeNumber, type Session, type Verb } from '../helpers/verb.js';

interface Options extends Partial<Record<'agent' | 'route' | 'project' | 'since' | 'until', string>> {
  effects?: boolean;
  canceled?: boolean;
  all?: boolean;
  limit?: number;
  dryRun?: boolean;
}

async function retryMany({ api, out }: Session, ids: string[], options: Options): Promise<void> {
  const { agent: agentProfile, route: routeId, project: projectId, limit, dryRun } = options;
  const since = await timeIn(options.since, '--since', 'ago');
  const until = await timeIn(options.until, '--until', 'ago');
  const status = options.canceled ? ('canceled' as const) : undefined;
  const filter = { agentProfile, routeId, projectId, since, until, status };
  const isFiltered = !!options.all || Object.values(filter).some((value) => value !== undefined);
  if (isFiltered === ids.length > 0) throw new Error('Give either run ids, or a filter such as --since 2h, or --all.');

  const body = { ...(isFiltered ? { filter } : { ids }), limit, dryRun };
  const answer = await (options.effects ? api.bulkRetryEffects({ body }) : api.bulkRetryRuns({ body }));
  const what = `${options.effects ? 'the failed writes of ' : ''}${counted(answer.retried, 'run')}`;
  out.result(answer, () => [
    out.table(
      answer.results,
      [
        ['run', (result) => result.runId],
        ['title', (result) => result.title, 'clip'],
        ['outcome', ({ outcome }) => (dryRun ? `would be ${outcome}` : outcome)],
      ],
      (result) => result.reason,
    ),
    `${dryRun ? 'Would retry' : 'Retried'} ${what}${answer.skipped ? `; ${answer.skipped} skipped` : ''}.`,
    answer.more && 'More fit the filter than one call takes. Run it again for those.',
  ]);
  if (answer.results.some(({ code }) => code && code !== 'already_retried')) out.fail();
}

export function retryManyVerb(program: Verb): void {
  program
    .apiVerb('retry-many [ids...]', 'try many failed runs again, by id or by filter', retryMany)
    .option('--effects', 'only send their failed writes again, without running the agents')
    .option('--agent <profile>', "only this agent's runs")
    .option('--route <id>', "only this route's runs")
    .option('--project <id>', "only this project's runs")
    .option('--since <time>', 'only what failed since, such as 2h or an ISO time')
    .option('--until <time>', 'only what failed before')
    .option('--canceled', 'take canceled runs instead of failed ones')
    .option('--all', 'no filter: all that can be retried')
    .option('--limit <count>', 'how many a filter takes, oldest first (default: 200)', wholeNumber(1, 200))
    .option('--dry-run', 'say what would happen, and change nothing');
}
