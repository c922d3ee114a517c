import { withCleanup } from '../../scripts/support/cleanup.js';
import { backlogRoute } from '../stores/live.js';
import { Store } from '../stores/store.js';
import { TIMES_LARGER } from '../stores/two-stores.js';
import { HEALTH_TARGET } from './store-writes.js';

const costOfSave = (issues, bin) =>
  withCleanup(async () => {
    const store = await Store.start(issues, bin);
    const cost = await store.costOf(() => store.api.saveRoute({ body: backlogRoute(store, 'all', {}) }));
    const { held } = await store.api.listQueue();
    if (held !== issues) throw new Error(`The save held ${held} requests, not ${issues}.`);
    return cost;
  });

/** A route that matches every issue is saved, in this build and in the one that `--baseline` names. */
export const routeSave = {
  name: 'route-save',
  sizes: ['embedded'],
  setUp: () => ({}),
  async take({ options }) {
    const issues = options.issues * TIMES_LARGER;
    const before = options.baseline && (await costOfSave(issues, options.baseline));
    const { cpuMs, healthMs } = await costOfSave(issues);
    const label = `Saving a route that matches ${issues.toLocaleString('en')} issues, ms of CPU`;
    const compared = before && { empty: before.cpuMs, emptyName: "the baseline's", target: { most: 0.333 } };
    const ofBaseline = before && [
      { label: 'The same save in the baseline, ms of CPU', value: before.cpuMs },
      { label: "The baseline's longest /health meanwhile, ms", value: before.healthMs },
    ];
    return [
      { label, value: cpuMs, ...compared },
      { label: 'The longest /health meanwhile, ms', value: healthMs, target: HEALTH_TARGET },
      ...(ofBaseline || []),
    ];
  },
};
