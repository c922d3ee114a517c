import { multiply } from './copies.js';
import { CHANNELS, fillLine, useEveryFeature } from './live.js';
import { Store } from './store.js';

export const TIMES_LARGER = 10;
const WORST_SHOWN = 3;

/** By the path that lists them, something that exists, for the reads that take an id. */
async function samplesOf({ api, project, world }) {
  const [run] = (await api.listRuns({ query: { status: 'completed' } })).runs;
  const [{ id: request }] = (await api.listQueue()).requests;
  const [{ id: delivery }] = (await api.listDeliveries()).deliveries;
  const [gate] = (await api.listGates()).gates;
  const [{ id: workflowRun }] = (await api.listWorkflowRuns()).workflowRuns;
  return {
    runs: run.id,
    queue: request,
    deliveries: delivery,
    gates: gate.id,
    'workflow-runs': workflowRun,
    workflows: 'release',
    webhooks: 'ci',
    projects: project.id,
    routes: 'docs',
    cards: '4',
    channels: CHANNELS[0],
    ref: `${world.repo.fullName}#1`,
  };
}

async function fill(issues) {
  const store = await Store.start(issues);
  await useEveryFeature(store);
  const rows = await multiply(store);
  await fillLine(store);
  store.samples = await samplesOf(store);
  await store.untilQuiet();
  console.error(`${Math.round(process.uptime())} s, a store is filled: ${rows.join(', ')}`);
  return store;
}

/** What the measures of the group `stores` share. */
export const ON_TWO_STORES = {
  sizes: ['embedded'],
  setUp: async ({ issues }) => ({ small: await fill(issues), large: await fill(issues * TIMES_LARGER) }),
};

/** Prints every timing, `{ name, small, large }`. The figures are the slowest on the large store, and those that grew most. */
export function worstOf(what, timings) {
  const growth = ({ small, large }) => large / small;
  const slowest = timings.toSorted((a, b) => b.large - a.large);
  for (const timing of slowest) {
    const [small, large] = [timing.small, timing.large].map((ms) => ms.toFixed(0).padStart(6));
    console.error(`  ${small} ${large} ms ${growth(timing).toFixed(1).padStart(5)}×  ${timing.name}`);
  }
  const mostGrown = timings.toSorted((a, b) => growth(b) - growth(a));
  const shown = new Set([...slowest.slice(0, WORST_SHOWN), ...mostGrown.slice(0, WORST_SHOWN)]);
  return [...shown].map(({ name, small, large }) => ({ label: `${what}: ${name}, ms`, value: large, empty: small }));
}
