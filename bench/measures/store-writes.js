import { join } from 'node:path';
import { millisecondsOf } from '../statistics.js';
import { backlogRoute } from '../stores/live.js';
import { ON_TWO_STORES } from '../stores/two-stores.js';

export const HEALTH_TARGET = { most: 500 };

/** The resolution of a process's CPU time. */
const LEAST_CPU_MS = 10;

function expectSome(what, count) {
  if (!count) throw new Error(`Nothing was ${what}.`);
}

/** In the order in which they are done. The route `all` matches every issue. */
function operationsOn(store) {
  const { api, world, config, samples } = store;
  const route = backlogRoute(store, 'all', {});
  const edited = { ...route, execution: { prompt: 'Triage {{ticket.ref}}' } };
  const moved = { ...edited, priority: 5, target: { agentRef: { profile: 'absent' } } };
  const save = (body) => () => api.saveRoute({ body });
  const reload = () => {
    const routes = [...config.routes, backlogRoute(store, 'reloaded', { labels: { any: ['bug'] } })];
    store.write('parallax.yaml', { ...config, routes });
    return store.cli('reload');
  };
  return {
    'add a route': save(route),
    'edit its prompt': save(edited),
    'switch it off': save({ ...edited, enabled: false }),
    'switch it on': save(edited),
    'release all': async () => expectSome('released', (await api.releaseRequests()).released),
    'give it another priority': save({ ...edited, priority: 5 }),
    'give it another agent': save(moved),
    'rename it': async () => {
      const others = (await api.listRoutes()).routes.filter(({ id, managedBy }) => id !== route.id && !managedBy);
      await api.applyConfig({ body: { routes: [...others, { ...moved, id: 'renamed' }], prune: true } });
    },
    'remove it': () => api.deleteRoute({ path: { id: 'renamed' } }),
    'drop all parked': async () =>
      expectSome('dropped', (await api.dropRequests({ body: { status: 'parked' } })).dropped),
    'reload with a new route': reload,
    'bulk retry': async () => {
      await api.pause({ body: { all: true } });
      expectSome('retried', (await api.bulkRetryRuns({ body: { filter: {} } })).retried);
    },
    backtest: async () => {
      const draft = { ...config.routes[0], target: { agentRef: { profile: world.spareAgent } } };
      expectSome('changed', (await api.backtest({ body: { routes: [draft], since: '90d' } })).change);
    },
    explain: () => api.explain({ query: { ref: samples.ref } }),
    rebuild: () => api.rebuild(),
    prune: () => store.cli('archive', 'prune', '--before', '75d'),
  };
}

/** The embedded database is backed up while the product is stopped. */
async function timeBackup(store) {
  await store.process.stop();
  return millisecondsOf(() => store.cli('backup', join(store.dataDir, 'bench.backup')));
}

/** The operations whose work grows with the store. */
export const storeWrites = {
  name: 'store-writes',
  ...ON_TWO_STORES,
  async take({ small, large }) {
    const [onSmall, onLarge] = [small, large].map(operationsOn);
    const figures = [];
    for (const name of Object.keys(onLarge)) {
      const base = await small.costOf(onSmall[name]);
      const { cpuMs, healthMs } = await large.costOf(onLarge[name]);
      console.error(`  ${name}: ${cpuMs.toFixed(0)} ms of CPU, and /health took up to ${healthMs.toFixed(0)} ms`);
      figures.push(
        { label: `Write: ${name}, ms of CPU`, value: cpuMs, empty: Math.max(base.cpuMs, LEAST_CPU_MS) },
        { label: `Write: ${name}, longest /health, ms`, value: healthMs, target: HEALTH_TARGET },
      );
    }
    return [...figures, { label: 'Backup, ms', empty: await timeBackup(small), value: await timeBackup(large) }];
  },
};
