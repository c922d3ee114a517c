import { millisecondsOf, repeat } from '../statistics.js';
import { ON_TWO_STORES, worstOf } from '../stores/two-stores.js';

/** A word in braces is replaced by the store's sample of that name. */
const VERBS = `status, agents, runners, queue, runs, runs {runs}, logs --run {runs}, events, events --ref {ref}, audit,
  search checkout, explain {ref}, doctor, channels, listen {channels} --no-follow, board, card show {cards}, workflow,
  workflow runs, gate, deliveries, webhooks, projects, routes, routes export, budgets, keys`.split(/,\s+/);

async function timeVerb(store, verb, tries) {
  const args = verb.split(' ').map((word) => store.samples[/^\{(.+)\}$/.exec(word)?.[1]] ?? word);
  return Math.min(...(await repeat(tries, () => millisecondsOf(() => store.cli(...args)))));
}

/** The verbs that only read, from launch to exit. */
export const storeCli = {
  name: 'store-cli',
  ...ON_TWO_STORES,
  async take({ small, large, options: { tries } }) {
    const timings = [];
    for (const name of VERBS)
      timings.push({ name, small: await timeVerb(small, name, tries), large: await timeVerb(large, name, tries) });
    return worstOf('CLI', timings);
  },
};
