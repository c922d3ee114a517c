import type { BacktestResultDto, BacktestRunDto } from '#sdk';
import { counted } from '#wording';
import type { Session, Verb } from '../helpers/verb.js';

const describeRun = (run: BacktestRunDto | null) => run && `${run.agent} (${run.routeId})`;

function describeCost({ costChangeUsd: change, unpriced }: BacktestResultDto): string {
  const estimate = `Estimated cost: ${change < 0 ? '-' : '+'}$${Math.abs(change).toFixed(2)}, by the mean cost of each agent's past runs.`;
  return unpriced
    ? `${estimate} That leaves out ${counted(unpriced, 'run')} whose agent never reported a cost.`
    : estimate;
}

async function backtest(
  { api, out }: Session,
  { file, since, prune }: { file: string; since: string; prune?: boolean },
) {
  const { readConfigRoutes } = await import('../../config/read-file.js');
  const result = await api.backtest({ body: { routes: await readConfigRoutes(file), since, prune } });
  const { events, unchanged, appear, vanish, change, differences } = result;
  const total = appear + vanish + change;
  out.result(result, () => [
    `Replayed ${counted(events, 'event')} since ${result.since}. Runs: ${unchanged} unchanged, ${appear} appear, ${vanish} vanish, ${change} change.`,
    out.table(differences, [
      ['run', ({ kind }) => kind],
      ['when', ({ at }) => out.ago(at)],
      ['item', ({ ref }) => ref],
      ['title', ({ title }) => title, 'clip'],
      ['was', ({ before }) => describeRun(before)],
      ['would be', ({ after }) => describeRun(after)],
    ]),
    total > differences.length && `These are the latest ${differences.length} of ${total}.`,
    total && describeCost(result),
  ]);
}

export function backtestVerb(program: Verb): void {
  program
    .apiVerb('backtest', 'replay past events through draft routes; nothing is started or written', backtest)
    .requiredOption('-f, --file <file>', 'a config file, or a list of routes; - is stdin')
    .option('--since <period>', 'such as 12h, 30d or 4w, or an ISO time', '30d')
    .option('--prune', 'leave out the routes that the file does not have');
}
