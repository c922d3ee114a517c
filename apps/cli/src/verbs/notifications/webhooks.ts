import { commaSeparated, secretIn, type Session, type Verb } from '../helpers/verb.js';
import { reportTest } from './deliveries.js';

interface AddOptions {
  url: string;
  events?: string[];
  secretEnv?: string;
  description?: string;
}

async function list({ api, out, commandLine }: Session): Promise<void> {
  const page = await api.listWebhooks();
  out.result(page, () => [
    out.table(
      page.webhooks,
      [
        ['webhook', (webhook) => webhook.id],
        ['state', ({ enabled, lastError }) => (!enabled ? 'off' : lastError ? 'failing' : 'on')],
        ['address', (webhook) => webhook.address, 'clip'],
        ['events', (webhook) => webhook.events.join(', '), 'clip'],
      ],
      (webhook) => webhook.lastError,
    ) || `No webhooks yet. Add one: ${commandLine('webhooks add NAME --url URL')}`,
  ]);
}

async function add({ api, out }: Session, id: string, { url, events, secretEnv, description }: AddOptions) {
  const saved = await api.saveWebhook({
    body: { id, url, events, description, secret: secretIn(secretEnv, '--secret-env') },
  });
  const sends = `Webhook ${id} gets ${saved.webhook.events.join(', ')}.`;
  if (saved.secret) out.note(`${sends} Its signing secret is shown only this once:`);
  out.result(saved, () => saved.secret ?? sends);
}

const setEnabled =
  (enabled: boolean) =>
  async ({ api, out }: Session, id: string) => {
    const { events, description, version } = (await api.getWebhook({ path: { id } })).webhook;
    const body = { events, description: description ?? undefined, enabled };
    const saved = await api.replaceWebhook({ path: { id }, query: { version }, body });
    out.result(saved, () => `Webhook ${id} is ${enabled ? 'on' : 'off'}.`);
  };

async function test(session: Session, id: string): Promise<void> {
  reportTest(session, await session.api.testWebhook({ path: { id } }));
}

async function remove({ api, out }: Session, id: string): Promise<void> {
  // The API deletes what does not exist without complaint, which would hide a typo.
  await api.getWebhook({ path: { id } });
  out.result(await api.deleteWebhook({ path: { id } }), () => `Removed webhook ${id}.`);
}

export function webhooksVerbs(program: Verb): void {
  const webhooks = program.group('webhooks', 'send events, signed, to addresses of your own');
  webhooks.apiVerb('list', 'list the webhooks (the default)', list, true);
  webhooks
    .apiVerb('add <id>', 'add a webhook, or replace the one with this id', add)
    .requiredOption('--url <url>', 'where to send')
    .option('--events <types>', "such as 'run.*,request.held' (default: all)", commaSeparated)
    .option('--secret-env <name>', 'the environment variable that holds a whsec_ secret (default: one is made)')
    .option('--description <text>', 'what it is for');
  webhooks.apiVerb('enable <id>', 'switch a webhook on', setEnabled(true));
  webhooks.apiVerb('disable <id>', 'switch a webhook off', setEnabled(false));
  webhooks.apiVerb('test <id>', 'send a test event', test);
  webhooks.apiVerb('remove <id>', 'delete a webhook and its deliveries', remove);
}
