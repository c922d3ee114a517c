import type { Budgets, BudgetsDto, SpentDto } from '#sdk';
import { numberFlag, wholeNumber, type Session, type Verb } from '../helpers/verb.js';

type DailyCaps = NonNullable<Budgets['organization']>;

const DAILY_CAPS = ['runsPerDay', 'tokensPerDay', 'dollarsPerDay'] as const;
const NO_CAP = 'none';

type Options = Partial<
  Pick<Budgets, 'chainDepth' | 'itemRunsPerHour'> &
    Record<'agent' | 'route', string> &
    Record<keyof DailyCaps, number | typeof NO_CAP>
>;

const figure = (amount: number) => amount.toLocaleString('en-US');
const dollars = (amount: number) =>
  amount.toLocaleString('en-US', { style: 'currency', currency: 'USD', maximumFractionDigits: 4 });

const usedOf = (used: number, cap: number | undefined, show = figure) =>
  cap === undefined ? show(used) : `${show(used)} of ${show(cap)}`;

function show({ out }: Session, answer: BudgetsDto): void {
  const { budgets, managedBy, used, warnings } = answer;
  const capsOf = ({ scope, name }: SpentDto) =>
    scope === 'organization' ? budgets.organization : budgets[`${scope}s`]?.[name ?? ''];
  for (const { path, message } of warnings) out.note(`Warning: ${path}: ${message}`);
  out.result(answer, () => [
    out.fields({ 'Chain depth': budgets.chainDepth, 'Runs of an item per hour': budgets.itemRunsPerHour }),
    out.table(used, [
      ['last 24 hours', ({ scope, name }) => (name === null ? scope : `${scope} ${name}`)],
      ['runs', (spent) => usedOf(spent.runs, capsOf(spent)?.runsPerDay)],
      ['tokens', (spent) => usedOf(spent.tokens, capsOf(spent)?.tokensPerDay)],
      ['dollars', (spent) => usedOf(spent.dollars, capsOf(spent)?.dollarsPerDay, dollars)],
    ]),
    managedBy === 'config' && 'The config file owns these caps. Change them there.',
  ]);
}

/** Returns undefined once no cap is left, so that the entry is removed. */
function edited(before: DailyCaps | undefined, options: Options): DailyCaps | undefined {
  const caps = DAILY_CAPS.flatMap((name) => {
    const cap = options[name] ?? before?.[name] ?? NO_CAP;
    return cap === NO_CAP ? [] : [[name, cap] as const];
  });
  return caps.length ? Object.fromEntries(caps) : undefined;
}

async function set(session: Session, options: Options): Promise<void> {
  const { agent, route, chainDepth, itemRunsPerHour } = options;
  const name = agent ?? route;
  const setsDailyCap = DAILY_CAPS.some((cap) => options[cap] !== undefined);
  if (agent !== undefined && route !== undefined) throw new Error('Give --agent or --route, not both.');
  if (name !== undefined && (chainDepth || itemRunsPerHour)) {
    throw new Error('--chain-depth and --item-runs-per-hour hold for everything, so they take no --agent or --route.');
  }
  if (!setsDailyCap && !chainDepth && !itemRunsPerHour) throw new Error('Give a cap, such as --runs-per-day 100.');

  const { budgets, version } = await session.api.getBudgets();
  const body = { ...budgets, ...(chainDepth && { chainDepth }), ...(itemRunsPerHour && { itemRunsPerHour }) };
  if (name === undefined) body.organization = edited(body.organization, options);
  else {
    const section = agent === undefined ? 'routes' : 'agents';
    const { [name]: before, ...others } = body[section] ?? {};
    const caps = edited(before, options);
    body[section] = { ...others, ...(caps && { [name]: caps }) };
  }
  show(session, await session.api.saveBudgets({ body, query: { version } }));
}

const capLike = (what: string, fits: (value: number) => boolean) => (typed: string) =>
  typed === NO_CAP ? NO_CAP : numberFlag(`${what}, or "${NO_CAP}"`, (value) => value >= 0 && fits(value))(typed);

export function budgetsVerbs(program: Verb): void {
  const count = capLike('a whole number', Number.isInteger);
  const budgets = program.group('budgets', 'show the caps and what has been used; set them');
  budgets.apiVerb(
    'show',
    'show the caps, and the use of the last 24 hours (the default)',
    async (session) => show(session, await session.api.getBudgets()),
    true,
  );
  budgets
    .apiVerb('set', "change some caps; daily ones are the organization's unless you name another", set)
    .option('--chain-depth <runs>', 'the longest chain of runs', wholeNumber(1, 1_000_000))
    .option('--item-runs-per-hour <runs>', 'the most runs of one item in an hour', wholeNumber(1, 1_000_000))
    .option('--agent <profile>', "set this agent's daily caps")
    .option('--route <id>', "set this route's daily caps")
    .option('--runs-per-day <runs>', 'or "none"', count)
    .option('--tokens-per-day <tokens>', 'or "none"', count)
    .option('--dollars-per-day <dollars>', 'or "none"', capLike('an amount such as 2.50', Number.isFinite));
}
