import { eventually } from '../support/eventually.js';
import { renumberItemsOf } from '../support/item-order.js';
import { Product } from '../support/product.js';
import { labelled, World } from '../support/world.js';

const ISSUES = 650;

/** Fails the save's third page part of the way through, so that the kill comes half-way however fast the machine is. */
const STOP_HALF_WAY = `ALTER TABLE requests ADD CONSTRAINT half_way CHECK (title <> '500')`;

it('finishes a route save that was killed half-way, with one held request for each issue', async () => {
  const world = await World.start({ product: Product, idleAgents: 1 });
  onTestFinished(() => world.close());
  const { product, api } = world;
  const seed = (repo) => {
    for (let number = 1; number <= ISSUES; number++) repo.openIssue({ title: String(number), labels: ['old'] });
  };
  const stage = await world.stage({ seed });
  await product.restartAfter(`${STOP_HALF_WAY}; ${renumberItemsOf(stage)}`);
  await stage.poll();
  await stage.route({ match: labelled('old') });
  await eventually(() => expect(product.log).toContain('half_way'));
  expect(await api.listQueue()).toMatchObject({ held: 400, waiting: 0 });

  await product.kill();
  stage.repo.item(ISSUES).edit({ body: 'Edited while Parallax was down' });
  await product.restartAfter('ALTER TABLE requests DROP CONSTRAINT half_way');
  await eventually(async () => expect(await api.listQueue()).toMatchObject({ held: ISSUES }));
  await stage.settle();

  const titles = [];
  for (let cursor; cursor !== null;) {
    const page = await api.listQueue({ query: { cursor, limit: 200 } });
    titles.push(...page.requests.map(({ title }) => Number(title)));
    cursor = page.nextCursor;
  }
  expect(titles).toEqual(Array.from({ length: ISSUES }, (_, index) => index + 1));
  expect(stage.agent.runs()).toEqual([]);
  world.expectNoFault();
});
