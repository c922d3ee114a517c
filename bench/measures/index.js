import { background } from './background.js';
import { backtest } from './backtest.js';
import { board } from './board.js';
import { confinement } from './confinement.js';
import { idleQuota } from './idle-quota.js';
import { idleRunners } from './idle-runners.js';
import { laneStart } from './lane-start.js';
import { latency } from './latency.js';
import { memory } from './memory.js';
import { nextStart } from './next-start.js';
import { routeSave } from './route-save.js';
import { runList } from './run-list.js';
import { longLine, longLog, manyRoutes } from './scale.js';
import { search } from './search.js';
import { bulkEdit, hangingProjects, slowLabels } from './slow-tracker.js';
import { soak } from './soak.js';
import { help, warmStart } from './start-up.js';
import { storeApi } from './store-api.js';
import { storeCli } from './store-cli.js';
import { storeScreens } from './store-screens.js';
import { storeWrites } from './store-writes.js';
import { throughput } from './throughput.js';

/**
 * The measures of one group are taken in this order, on one start of each contender. A measure has:
 * - `name`, and `sizes`, the contenders that it can be taken on. With `once`, only the first of them that was chosen is used.
 * - `triggers(options)`, how often it calls `world.trigger`, unless it opens its own issues.
 * - `otherProjects`, the ids of further projects to watch, each on an empty repository.
 * - `take({ world, contender, options })`, which resolves to figures: `{ label, value, target?: { most } | { least } }`.
 *   With `floor`, the label of a figure of the floor's, or `empty`, a value, the target is for the ratio to that.
 * - `setUp(options)`, if its group starts its own products. `take` then gets what that resolves to, in place of a contender.
 */
export const GROUPS = {
  core: [
    background('before'),
    memory('idle', 'idle'),
    latency,
    nextStart,
    throughput,
    memory('loaded', 'after the load'),
    background('after'),
    idleQuota,
    help,
    warmStart,
  ],
  'slow-tracker': [slowLabels, bulkEdit],
  'many-projects': [hangingProjects],
  // The log comes last, as its events stay.
  scale: [manyRoutes, longLine, longLog],
  fleet: [idleRunners],
  history: [board, backtest, runList, search],
  // The writes come last, as they change the stores.
  stores: [storeApi, storeCli, storeScreens, storeWrites],
  saving: [routeSave],
  sandbox: [confinement],
  lanes: [laneStart],
  endurance: [soak],
};

export const MEASURES = Object.entries(GROUPS).flatMap(([group, measures]) =>
  measures.map((measure) => ({ ...measure, group })),
);
