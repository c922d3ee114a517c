import { DailyReports } from '#features/notifications';
import { SlackSimulator } from '#simulators';
import { clock } from '../support/clock.js';
import { eventually } from '../support/eventually.js';
import { itWithClock } from '../support/in-process.js';
import { labelled, useWorld } from '../support/world.js';

const HOUR = 3_600_000;

const slack = await SlackSimulator.start();
afterAll(() => slack.close());
const world = useWorld({ idleAgents: 3, env: { SLACK_WEBHOOK_HOST: slack.url } });
afterEach(() => world.api.deleteSlack());

const inHours = (hours) => ({
  at: new Date(Date.now() + hours * HOUR).toLocaleTimeString('sv', { timeZone: 'Asia/Kolkata' }).slice(0, 5),
  timeZone: 'Asia/Kolkata',
});

async function subscribed() {
  const channel = slack.addChannel();
  await world.api.saveSlack({ body: { webhookUrl: channel.url, events: [], report: inHours(2) } });
  return channel;
}

const planned = async () => (await world.api.listDeliveries({ query: { kind: 'slack' } })).deliveries;
const heard = (channel, count) =>
  eventually(() => (expect(channel.messages).toHaveLength(count), channel.messages.at(-1)));
const sinceOf = ({ content }) => Date.parse(/report\?since=([^|]+)/.exec(content)[1]);

itWithClock('is posted once a day at its time, and late if no server ran then', async () => {
  // This puts the other tests' items before the first report's period.
  await world.product.advance(25 * HOUR);
  const channel = await subscribed();
  const stage = await world.stage();
  await stage.route({ match: labelled('go') });
  stage.repo.openIssue({ title: '<!channel> *now* @here', labels: ['go'] });
  (await stage.agent.run()).complete('PARALLAX_SUMMARY: Told <@U1>.', { costUsd: 0.5 });
  await stage.runLike({ status: 'completed' });
  await stage.settle();
  await world.product.advance(HOUR);
  expect(await planned()).toEqual([]);

  await world.product.advance(2 * HOUR);
  const first = await heard(channel, 1);
  const firstAt = Date.now();
  expect(first).toMatchObject({ text: 'Parallax report: 1 item, 1 done', mentions: [] });
  expect(first.content).toMatch(/\*Done\* · <http.*#1> · cost \$0\.50[^]*Spent \*\$0\.50\*/);
  expect(first.blocks[2].elements).toEqual([
    { type: 'plain_text', text: expect.stringMatching(/^&lt;!channel&gt; \*now\* @here\n.*Told &lt;@U1&gt;\.$/) },
  ]);

  await eventually(async () => expect(await planned()).toMatchObject([{ type: 'report', status: 'landed' }]));
  await world.api.saveSlack({ body: { events: [], report: (await world.api.getSlack()).report } });
  await world.product.stop();
  await world.product.start();
  await world.product.advance(20 * HOUR);
  expect(await planned()).toHaveLength(1);

  await world.product.stop();
  clock.move(3 * 24 * HOUR);
  await world.product.start();
  const late = await heard(channel, 2);
  expect(late.text).toBe('Parallax report: No item was worked on');
  expect(Math.abs(sinceOf(late) - firstAt)).toBeLessThan(HOUR);
  await world.product.sweep();
  expect(await planned()).toHaveLength(2);
});

it('is planned once when several sweeps find it due, and keeps a long night within the limits of Slack', async () => {
  const channel = await subscribed();
  const title = '&'.repeat(250);
  const seed = (repo) => Array.from({ length: 30 }, () => repo.openIssue({ title, labels: ['go'] }));
  const stage = await world.stage({ seed });
  await stage.route({ match: labelled('go') });
  await stage.queueLike(Array(30).fill({ status: 'held' }));

  await world.product.sql`UPDATE destinations SET report_set_at = now() - interval '1 day'`;
  await Promise.all([1, 2, 3].map(() => world.product.get(DailyReports).sweep()));
  expect(await planned()).toHaveLength(1);
  const { text, blocks, content } = await heard(channel, 1);
  expect(text).toContain('30 need you');
  const [, items] = /(\d+) items/.exec(text);
  const shown = blocks.filter(({ elements }) => elements?.[0].type === 'plain_text').length;
  expect(shown).toBeGreaterThan(5);
  expect(content).toContain(`${items - shown} more items are not shown.`);
  expect(JSON.stringify(blocks).length).toBeLessThan(10_000);
});

it('is set by the CLI, which keeps it through other changes and names a bad time or zone', async () => {
  const cli = (...args) => world.product.cli('slack', 'set', ...args);
  await world.api.saveSlack({ body: { webhookUrl: slack.addChannel().url } });
  expect((await cli('--time-zone', 'UTC')).stderr).toContain('Give --report-at too');
  expect((await cli('--report-at', '7pm')).stderr).toContain('24-hour clock');
  expect((await cli('--report-at', '07:30', '--time-zone', 'Berlin')).stderr).toContain('such as Europe/Berlin');
  expect((await cli('--report-at', '07:30', '--time-zone', 'Europe/Berlin')).stdout).toContain(
    'at 07:30, Europe/Berlin',
  );
  await cli('--events', 'run.failed');
  await cli('--report-at', '8:00');
  expect(await world.api.getSlack()).toMatchObject({
    events: ['run.failed'],
    report: { at: '8:00', timeZone: 'Europe/Berlin' },
  });
  await cli('--report-at', 'never');
  expect(await world.api.getSlack()).not.toHaveProperty('report');
});

it('is set by the config file', async () => {
  const report = inHours(2);
  await world.configure({ slack: { webhookUrl: slack.addChannel().url, report } });
  expect(await world.api.getSlack()).toMatchObject({ managedBy: 'config', report });
  await world.configure({});
});
