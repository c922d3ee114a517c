import { eventually } from '../support/eventually.js';
import { itWithClock } from '../support/in-process.js';
import { aRoute, useWorld } from '../support/world.js';

const world = useWorld({ idleAgents: 4 });

itWithClock(
  'fires a schedule at once, keeps one tick waiting behind a slow run, and after a restart neither repeats nor piles up',
  async () => {
    const [hourly, eager] = [world.agent(), world.agent()];
    const every = (everyMinutes, agent) =>
      world.api.saveRoute({
        body: aRoute('ops', agent.profile, {
          id: agent.profile,
          trigger: { type: 'schedule', projectId: 'ops', everyMinutes },
        }),
      });
    await Promise.all([every(60, hourly), every(0.5, eager)]);
    (await hourly.run()).complete('Done.');
    const slow = await eager.run();
    const ticks = async (agent) =>
      (await world.api.listEvents({ query: { ref: `schedule:${agent.profile}`, type: 'schedule' } })).events.length;
    for (let tick = 0; tick < 2; tick++) await world.product.advance(30_000);
    await eventually(async () => expect(await ticks(eager)).toBeGreaterThan(2));

    await world.product.stop();
    await world.product.start();
    const before = await ticks(eager);
    await world.product.advance(30_000);
    await eventually(async () => expect(await ticks(eager)).toBeGreaterThan(before));
    expect((await world.api.listQueue({ query: { agentProfile: eager.profile } })).requests).toHaveLength(1);
    expect([await ticks(hourly), hourly.runs().length]).toEqual([1, 1]);
    slow.complete('Done.');
    await eager.run(2);
    await world.api.deleteRoute({ path: { id: eager.profile } });
  },
);
