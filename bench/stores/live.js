// Uses every feature for real, a few times. `copies.js` multiplies the rows that this leaves.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { onCleanup } from '../../scripts/support/cleanup.js';
import { LOOPBACK } from '../../scripts/support/loopback.js';
import { routeFor } from '../contenders/parallax-config.js';

export const REAL_RUNS = 12;
export const REAL_CARDS = 20;
export const CHANNELS = ['general', 'releases', 'incidents'];
const COLUMNS = ['done', 'todo', 'review', 'doing'];

const WORKFLOW = {
  id: 'release',
  name: 'Release',
  steps: [
    { name: 'begin', type: 'note', text: 'Releasing {{input}}' },
    { name: 'approve', type: 'gate', message: 'Release {{input}}?' },
    { name: 'done', type: 'note', text: 'Approved by {{steps.approve.by}}' },
  ],
};

const until = (store, what, check) => store.process.until(what, () => sleep(100).then(check));

/** Fires for the issues as they stand. Its agent is paused, so nothing runs. */
export const backlogRoute = ({ world }, id, match) => ({ ...routeFor(id, world.spareAgent), match });

async function receiveWebhooks({ api }) {
  const server = createServer((request, response) => request.resume().on('end', () => response.end()));
  await once(server.listen(0, LOOPBACK), 'listening');
  onCleanup(() => server.close());
  await api.saveWebhook({ body: { id: 'ci', url: `http://${LOOPBACK}:${server.address().port}`, events: ['run.*'] } });
}

/** One run in four fails. */
async function runAgents(store) {
  const { world, api, random } = store;
  let count = 0;
  world.hermes.behaviour = (run) => {
    run.say(random.words(10, 80));
    run.useTool('terminal', random.words(3, 8));
    run.say(random.words(10, 200));
    if (++count % 4) run.complete(`PARALLAX_SUMMARY: ${random.words(10, 40)}`, { costUsd: random.next() });
    else run.fail(random.words(5, 20));
  };
  world.repo.addWebhook({ url: store.project.webhookUrl, secret: world.webhookSecret });
  for (let number = 1; number <= REAL_RUNS; number++)
    world.repo.item(number).addLabel(world.agents[number % world.agents.length]);
  await until(store, 'the runs', async () => {
    const { runs } = await api.listRuns({ query: { statuses: ['completed', 'failed'] } });
    return runs.length === REAL_RUNS && !(await api.listEffects({ query: { status: 'pending' } })).effects.length;
  });
}

async function openCards({ api, random: { pick, words } }) {
  for (let number = 1; number <= REAL_CARDS; number++) {
    const card = { title: words(4, 12), body: words(10, 200), column: pick(COLUMNS), labels: [`area-${number % 5}`] };
    await api.createCard({ body: { ...card, parents: number % 4 ? [] : [number - 1] } });
    await api.commentOnCard({ path: { id: String(number) }, body: { body: words(5, 60) } });
  }
}

/** Two runs are approved, and one waits at its gate. */
async function runWorkflow(store) {
  const { api, random } = store;
  await api.saveWorkflow({ body: WORKFLOW });
  for (let count = 0; count < 3; count++)
    await api.startWorkflow({ path: { id: WORKFLOW.id }, body: { input: random.words(3, 10) } });
  const gates = await until(store, 'the gates', async () => {
    const { gates } = await api.listGates();
    return gates.length === 3 && gates;
  });
  for (const { id } of gates.slice(1)) await store.cli('gate', 'approve', id);
}

export async function useEveryFeature(store) {
  const { api, random } = store;
  await receiveWebhooks(store);
  await api.saveBudgets({ body: { organization: { dollarsPerDay: 100_000, runsPerDay: 100_000 } } });
  await runAgents(store);
  await openCards(store);
  await runWorkflow(store);
  for (const name of CHANNELS) await api.sendMessage({ path: { name }, body: { body: random.words(5, 40) } });
  await store.untilQuiet();
}

/** Adds the routes, and a line in which some requests wait and some are held. */
export async function fillLine(store) {
  const { api, world, issues } = store;
  await api.pause({ body: { agentProfile: world.spareAgent } });
  const routes = [
    ...Array.from({ length: issues / 50 }, (_, index) => routeFor(`team-${index}`, world.agents[0])),
    ...['docs', 'design'].map((label) => backlogRoute(store, label, { labels: { any: [label] } })),
  ];
  await api.applyConfig({ body: { routes } });
  await api.releaseRequests({ body: { routeId: 'docs' } });
}
