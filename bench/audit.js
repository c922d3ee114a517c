import { setTimeout as sleep } from 'node:timers/promises';

/** Longer than the server's sweep, which is what would start a finished run again. */
const AFTERMATH_MS = 6000;

/** Judges by what the simulators saw, never by the contender's word. Resolves to the number of triggers checked. */
export async function audit(world, { writesBack }) {
  const triggers = [...world.triggers.values()];
  if (triggers.length) await sleep(AFTERMATH_MS);
  await world.webhook.settled();
  const count = (test) => triggers.filter(test).length;
  const answers = ({ item, ref }) => item.comments.filter(({ body }) => body.includes(`Finished ${ref}.`));

  const faults = Object.entries({
    'runs lost': count(({ runs }) => runs.length === 0),
    'runs doubled': count(({ runs }) => runs.length > 1),
    'runs that nobody asked for': world.hermes.runs.length - triggers.flatMap(({ runs }) => runs).length,
    'runs on the wrong agent': count(({ runs, agent }) => runs.some(({ run }) => run.profile !== agent)),
    'overlaps on one agent': world.hermes.overlaps,
    'webhooks not accepted': world.webhook.deliveries.filter(({ status }) => !(status < 300)).length,
    ...(writesBack && {
      'comments lost': count((trigger) => answers(trigger).length === 0),
      'comments doubled': count(({ item }) => item.comments.length > 1),
      'issues with wrong labels': count(
        ({ item, agent }) => item.labels.toSorted().join() !== `${agent},parallax:done`,
      ),
    }),
  }).filter(([, found]) => found !== 0);

  if (faults.length)
    throw new Error(`The audit failed: ${faults.map(([fault, found]) => `${fault} ${found}`).join(', ')}`);
  return triggers.length;
}
