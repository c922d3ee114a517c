// What the server does when its own code throws. It has a world of its own, since the log of a shared one must have no error.
import { Alerts, DeliveryPlanner } from '#features/notifications';
import { VerifyStep } from '#features/verification';
import { Database } from '#platform/database';
import { EventLog } from '#platform/events';
import { Pipeline } from '#platform/queue';
import { eventually } from '../support/eventually.js';
import { World } from '../support/world.js';

let world, product;

beforeAll(async () => {
  world = await World.start({ idleAgents: 1 });
  ({ product } = world);
  return () => world.close();
});

afterEach(() => vi.restoreAllMocks());

it('publishes the events around one at which a subscriber always throws, and that one once it is mended', async () => {
  const { org } = await world.api.getMe();
  const planner = product.get(DeliveryPlanner);
  const planDeliveries = planner.planDeliveries.bind(planner);
  const subscriber = vi.spyOn(planner, 'planDeliveries').mockImplementation((events) => {
    if (events.some(({ actor }) => actor === 'bad')) throw new TypeError('A bug in a subscriber');
    return planDeliveries(events);
  });
  const decision = { outcome: 'noted', detail: '' };
  const append = (...actors) =>
    product
      .get(EventLog)
      .append(actors.map((actor) => ({ orgId: org.id, type: 'board.saved', actor, cause: 'api', decision })));
  const published = async () => {
    const rows = await product.get(Database).sql`
      SELECT actor FROM events WHERE type = 'board.saved' AND position IS NOT NULL ORDER BY position`;
    return rows.map(({ actor }) => actor).join();
  };

  const [, , badId] = await append('a', 'b', 'bad', 'c', 'd');
  await eventually(async () => expect(await published()).toBe('a,b,c,d'));
  await append('e');
  await eventually(async () => expect(await published()).toBe('a,b,c,d,e'));
  expect(product.log).toMatch(new RegExp(`Publishing event ${badId} .*TypeError: A bug in a subscriber\\s+at `));

  subscriber.mockRestore();
  await eventually(async () => {
    await product.get(Pipeline).sweep();
    expect(await published()).toBe('a,b,c,d,e,bad');
  });
});

it('logs each exception of a sweep once, with its part and its stack, and sweeps the other parts', async () => {
  vi.spyOn(product.get(VerifyStep), 'sweep').mockRejectedValue(new TypeError('A bug in a step'));
  vi.spyOn(product.get(Alerts), 'sweep').mockRejectedValue(new TypeError('A bug in a chore'));
  await product.get(Pipeline).sweep();
  await product.get(Pipeline).sweep();
  expect(product.log.match(/The sweep of .*(?=\s+at )/g)).toEqual([
    'The sweep of the queue "verify" failed and will be tried again: TypeError: A bug in a step',
    'The sweep of Alerts failed and will be tried again: TypeError: A bug in a chore',
  ]);
  expect(product.log).not.toContain('The queue is not working');
});
