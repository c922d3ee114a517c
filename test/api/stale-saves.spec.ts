import { SlackSimulator } from '#simulators';
import { callCli } from '../support/call-cli.js';
import { LossyProxy } from '../support/lossy-proxy.js';
import { scratchFolder } from '../support/storage.js';
import { aRoute, useWorld } from '../support/world.js';

const slack = await SlackSimulator.start();
afterAll(() => slack.close());
const world = useWorld({ idleAgents: 1, env: { SLACK_WEBHOOK_HOST: slack.url } });
const http = (...args) => world.product.http(...args);

let users = 0;
const newToken = () => ({ token: world.github.addUser(`user-${++users}`).token, apiUrl: world.github.url });

/** All that can be edited. `body(n)` is the nth edit, and `pick` finds the version in the answer of `read`. */
const EDITABLE = [
  {
    operation: 'replaceRoute',
    make: 'POST /v1/routes',
    save: 'PUT /v1/routes/it',
    body: (n) => aRoute('nowhere', 'nobody', { id: 'it', priority: n }),
    pick: (answer) => answer,
    cli: ['routes', 'disable', 'it'],
  },
  {
    operation: 'replaceWorkflow',
    make: 'POST /v1/workflows',
    save: 'PUT /v1/workflows/it',
    body: (n) => ({ id: 'it', name: `Edit ${n}`, steps: [{ name: 'ok', type: 'gate', message: 'Go on?' }] }),
    pick: ({ workflow }) => workflow,
  },
  {
    operation: 'saveProject',
    save: 'POST /v1/projects',
    read: '/v1/projects/it',
    body: (n) => ({ id: 'it', provider: 'webhook', webhookSecret: `a-secret-of-edit-${n}` }),
    pick: ({ project }) => project,
  },
  {
    operation: 'replaceWebhook',
    make: 'POST /v1/webhooks',
    save: 'PUT /v1/webhooks/it',
    body: (n) => ({ id: 'it', url: `${slack.url}/hook`, description: `Edit ${n}`, enabled: false }),
    pick: ({ webhook }) => webhook,
    cli: ['webhooks', 'enable', 'it'],
  },
  {
    operation: 'saveSlack',
    save: 'PUT /v1/integrations/slack',
    body: (n) => ({ webhookUrl: `${slack.url}/services/${n}`, enabled: false }),
    pick: (answer) => answer,
    cli: ['slack', 'set', '--off'],
  },
  {
    operation: 'saveGithubToken',
    save: 'PUT /v1/integrations/github',
    read: '/v1/integrations',
    remove: '/v1/integrations/github',
    body: newToken,
    pick: ({ integrations }) => integrations[0],
  },
  {
    operation: 'saveBudgets',
    save: 'PUT /v1/budgets',
    remove: null,
    body: (n) => ({ chainDepth: n }),
    pick: (answer) => answer,
    cli: ['budgets', 'set', '--runs-per-day', '5'],
  },
  {
    operation: 'saveBoard',
    save: 'PUT /v1/board',
    remove: null,
    body: (n) => ({ reviewLimit: n }),
    pick: (answer) => answer,
  },
  {
    operation: 'editCard',
    make: 'POST /v1/cards',
    save: 'PATCH /v1/cards/1',
    remove: null,
    body: (n) => ({ title: `Edit ${n}` }),
    pick: ({ card }) => card,
    cli: ['card', 'edit', '1', '--verify', 'test'],
  },
];

describe.each(EDITABLE)(
  '$operation',
  ({ save, make = save, read = save.split(' ')[1], remove = read, body, pick, cli }) => {
    const send = (call, n, version = undefined) =>
      http(...`${call}${version === undefined ? '' : `?version=${version}`}`.split(' '), { body: body(n) });
    const stored = async () => pick((await http('GET', read)).body);
    const STALE = { status: 409, body: { code: expect.stringMatching(/_changed$/) } };

    it('takes one of two saves from the same copy, and any save that names no version', async () => {
      expect((await send(make, 1)).body.error).toBeUndefined();
      const { version } = await stored();
      const answers = await Promise.all([send(save, 2, version), send(save, 3, version)]);
      expect(answers.filter(({ status }) => status >= 300)).toMatchObject([STALE]);
      const won = await stored();
      expect(won.version).toBe(version + 1);

      expect(await send(save, 4, version)).toMatchObject(STALE);
      expect((await send(save, 4, 0)).status).toBe(409);
      expect(await stored()).toEqual(won);
      expect((await send(save, 4)).body.error).toBeUndefined();
      expect((await stored()).version).toBe(version + 2);
    });

    if (remove) {
      it('takes no copy of a deleted one for its successor', async () => {
        await send(make, 1);
        const { version } = await stored();
        await http('DELETE', remove);
        expect(await send(make, 5, version)).toMatchObject(STALE);
        expect((await send(make, 5, 0)).body.error).toBeUndefined();
        expect((await stored()).version).toBeGreaterThan(version);
        expect(await send(save, 6, 1)).toMatchObject(STALE);
      });
    }

    if (cli) {
      it('has the CLI say so when an edit comes between its read and its write', async () => {
        await send(make, 1);
        const proxy = await LossyProxy.before(world.product.url);
        let theirs;
        proxy.lose(read, async (reply, given) => {
          await send(save, 7);
          theirs = await stored();
          reply.end(given);
        });
        const env = { HOME: scratchFolder(), PARALLAX_API_URL: proxy.url, PARALLAX_API_KEY: world.product.adminKey };
        expect(await callCli(cli, env).finally(() => proxy.close())).toMatchObject({
          code: 1,
          stderr: expect.stringMatching(/been edited since.*Nothing was saved\. Run the command again/),
        });
        expect(await stored()).toEqual(theirs);
      });
    }
  },
);

it("keeps a card's version through comments and moves", async () => {
  const { card } = await world.api.createCard({ body: { title: 'Busy' } });
  const path = { id: card.number };
  await world.api.commentOnCard({ path, body: { body: 'A comment' } });
  await world.api.moveCard({ path, body: { column: 'review' } });
  const edited = await world.api.editCard({ path, query: { version: card.version }, body: { addLabels: ['a'] } });
  expect(edited.card.version).toBe(card.version + 1);
});

it("guards a project's own token with the project's version", async () => {
  const stage = await world.stage({ webhook: false });
  const { version } = (await world.api.listIntegrations()).integrations.find(({ projectId }) => projectId === stage.id);
  const save = () => world.api.saveGithubToken({ query: { version }, body: { ...newToken(), projectId: stage.id } });
  await save();
  await expect(save()).rejects.toMatchObject({ code: 'token_changed' });
});

it('documents a version on every PUT and PATCH, but for the place of a reader, which only moves forward', async () => {
  const { paths } = (await http('GET', '/docs-json')).body;
  const lacking = Object.values(paths)
    .flatMap(({ put = [], patch = [] }) => [put, patch].flat())
    .filter(({ parameters }) => !parameters.some(({ name }) => name === 'version'));
  expect(lacking.map(({ operationId }) => operationId)).toEqual(['saveReaderPlace']);
});
