import type { SlackInput } from '#sdk';
import { commaSeparated, secretIn, type Session, type Verb } from '../helpers/verb.js';
import { reportTest } from './deliveries.js';

interface SetOptions {
  urlEnv?: string;
  events?: string[];
  off?: boolean;
}

async function show({ api, out, commandLine }: Session): Promise<void> {
  const slack = await api.getSlack();
  out.result(slack, () =>
    slack.configured
      ? out.fields({
          Slack: slack.enabled ? 'on' : 'off',
          'Told of': slack.events?.join(', ') || 'nothing',
          Failing: slack.lastError ?? false,
        })
      : `Slack is not set up. With an incoming webhook's URL in SLACK_URL: ${commandLine('slack set --url-env SLACK_URL')}`,
  );
}

async function set(session: Session, { urlEnv, events, off }: SetOptions): Promise<void> {
  const { api, out, commandLine } = session;
  const before = await api.getSlack();
  const kept = before.events?.length === before.availableEvents.length ? undefined : before.events;
  const wanted = events?.includes('all') ? undefined : (events ?? kept);
  // The server refuses an unknown event, and names the nearest.
  const body = { webhookUrl: secretIn(urlEnv, '--url-env'), events: wanted, enabled: !off } as SlackInput;
  await api.saveSlack({ body, query: { version: before.version } });
  await show(session);
  if (!off) out.note(`Try it: ${commandLine('slack test')}`);
}

async function test(session: Session): Promise<void> {
  reportTest(session, await session.api.testSlack());
}

async function remove({ api, out }: Session): Promise<void> {
  out.result(await api.deleteSlack(), () => 'Slack is told nothing more, and its URL is forgotten.');
}

export function slackVerbs(program: Verb): void {
  const slack = program.group('slack', 'post runs and alerts to a Slack channel');
  slack.apiVerb('show', 'show the settings (the default)', show, true);
  slack
    .apiVerb('set', 'switch it on, or change where it posts and what', set)
    .option('--url-env <name>', "the environment variable that holds an incoming webhook's URL")
    .option('--events <types>', 'such as run.failed,runner.stale, or all', commaSeparated)
    .option('--off', 'keep the settings, but post nothing');
  slack.apiVerb('test', 'post a test message', test);
  slack.apiVerb('remove', 'stop posting, and forget the URL', remove);
}
