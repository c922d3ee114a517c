import { parseArgs } from 'node:util';
import { GROUPS, MEASURES } from './measures/index.js';
import { SIZES } from './sizes.js';

const LISTS = {
  sizes: { choices: SIZES, help: `Sizes to measure beside the floor (${SIZES})` },
  measures: {
    choices: [...Object.keys(GROUPS), ...MEASURES.map(({ name }) => name)],
    help: 'Groups or measures. By default all but soak',
  },
};

const COUNTS = {
  samples: { usual: 200, most: 10_000, help: 'Latency samples' },
  warmup: { usual: 50, least: 0, most: 10_000, help: 'Unmeasured triggers before them' },
  pairs: { usual: 50, most: 10_000, help: 'Samples of next-start, and on each side of a scale or sandbox case' },
  triggers: { usual: 500, most: 50_000, help: 'Triggers in the throughput burst' },
  routes: { usual: 10_000, least: 200, most: 10_000, help: 'Routes in scale-routes' },
  waiting: { usual: 10_000, most: 1_000_000, help: 'Requests in scale-waiting' },
  stored: { usual: 1_000_000, most: 10_000_000, help: 'Events in scale-stored' },
  runners: { usual: 1000, most: 10_000, help: 'Idle runners' },
  runs: { usual: 20_000, least: 40, most: 50_000, help: 'Runs in the soak' },
  events: { usual: 100_000, least: 1000, most: 2_000_000, help: 'Stored events in the backtest' },
  cards: { usual: 10_000, least: 400, most: 200_000, help: 'Cards on the board' },
  lanes: { usual: 5, most: 50, help: 'Samples of each case in lane-start' },
  issues: {
    usual: 1000,
    least: 200,
    most: 10_000,
    help: 'Issues in the small store. The large one has ten times as many',
  },
  tries: { usual: 2, most: 20, help: 'Tries of each read of the stores, of which the fastest counts' },
  agents: { usual: 20, most: 200, help: 'Agents that share them' },
  minutes: { usual: 180, most: 600, help: 'Give up after this long' },
};

const USAGE = [
  'Usage: npm run bench -- [options]\n',
  ...Object.entries(LISTS).map(([flag, { help }]) => `  --${`${flag} A,B`.padEnd(14)}${help}`),
  ...Object.entries(COUNTS).map(([flag, { usual, help }]) => `  --${`${flag} N`.padEnd(14)}${help} (${usual})`),
  `  --${'baseline CLI'.padEnd(14)}The main.js of another build, to compare route-save with`,
  `  --${'json'.padEnd(14)}Print JSON instead of a table`,
  '\nGroups and their measures:',
  ...Object.entries(GROUPS).map(
    ([group, measures]) => `  ${group.padEnd(16)}${measures.map(({ name }) => name).join(', ')}`,
  ),
  '\nIt starts its own Postgres and Redis, unless BENCH_DATABASE_URL and BENCH_REDIS_URL name others.',
].join('\n');

function readList(flag, text) {
  const { choices } = LISTS[flag];
  const chosen = text?.split(',') ?? choices;
  const unknown = chosen.find((name) => !choices.includes(name));
  if (unknown !== undefined) throw new Error(`--${flag} takes ${choices.join(', ')}, not "${unknown}".`);
  return choices.filter((name) => chosen.includes(name));
}

function readCount(flag, text) {
  const { usual, least = 1, most } = COUNTS[flag];
  if (text === undefined) return usual;
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new Error(`--${flag} takes a whole number from ${least} to ${most}, not "${text}".`);
}

/** Each with the contenders that it will be taken on. */
function chooseMeasures(text, sizes) {
  const names = readList('measures', text);
  const isChosen = ({ name, group, onlyWhenNamed }) =>
    text ? names.includes(name) || names.includes(group) : !onlyWhenNamed;
  return MEASURES.filter(isChosen).map((measure) => {
    const possible = measure.sizes.filter((size) => size === 'floor' || sizes.includes(size));
    if (text && !possible.length) throw new Error(`${measure.name} needs ${measure.sizes.join(' or ')} in --sizes.`);
    return { ...measure, sizes: measure.once ? possible.slice(0, 1) : possible };
  });
}

export function readOptions() {
  const valued = Object.keys({ ...LISTS, ...COUNTS }).map((flag) => [flag, { type: 'string' }]);
  try {
    const { values } = parseArgs({
      options: {
        ...Object.fromEntries(valued),
        baseline: { type: 'string' },
        json: { type: 'boolean' },
        help: { type: 'boolean' },
      },
    });
    if (values.help) {
      console.log(USAGE);
      process.exit(0);
    }
    const sizes = readList('sizes', values.sizes);
    return {
      ...Object.fromEntries(Object.keys(COUNTS).map((flag) => [flag, readCount(flag, values[flag])])),
      sizes,
      measures: chooseMeasures(values.measures, sizes),
      baseline: values.baseline,
      json: values.json,
    };
  } catch (error) {
    console.error(`${error.message}\n\n${USAGE}`);
    process.exit(2);
  }
}
