import type { ReportTimeDto, SlackInput } from '#sdk';
import { commaSeparated, secretIn, type Session, type Verb } from '../helpers/verb.js';
import { reportTest } from './deliveries.js';

interface SetOptions {
  urlEnv?: string;
  events?: string[];
  reportAt?: string;
  timeZone?: string;
  off?: boolean;
}

async function show({ api, out, commandLine }: Session): Promise<void> {
  const slack = await api.getSlack();
  out.result(slack, () =>
    slack.configured
      ? out.fields({
          Slack: slack.enabled ? 'on' : 'off',
          'Told of': slack.events?.join(', ') || 'nothing',
          'Daily report': slack.report ? `at ${slack.report.at}, ${slack.report.timeZone}` : 'none',
          Failing: slack.lastError ?? false,
        })
      : `Slack is not set up. With an incoming webhook's URL in SLACK_URL: ${commandLine('slack set --url-env SLACK_URL')}`,
  );
}

function reportTimeFrom({ reportAt, timeZone }: SetOptions, stored?: ReportTimeDto): ReportTimeDto | undefined {
  const at = reportAt === 'never' ? undefined : (reportAt ?? stored?.at);
  if (at !== undefined)
    return { at, timeZone: timeZone ?? stored?.timeZone ?? Intl.DateTimeFormat().resolvedOptions().timeZone };
  if (timeZone !== undefined)
    throw new Error('--time-zone is for the daily report. Give --report-at too, such as 07:30.');
  return undefined;
}

async function set(session: Session, options: SetOptions): Promise<void> {
  const { urlEnv, events, off } = options;
  const { api, out, commandLine } = session;
  const before = await api.getSlack();
  const kept = before.events?.length === before.availableEvents.length ? undefined : before.events;
  const wanted = events?.includes('all') ? undefined : (events ?? kept);
  const report = reportTimeFrom(options, before.report);
  // The server refuses an unknown event, and names the nearest.
  const body = { webhookUrl: secretIn(urlEnv, '--url-env'), events: wanted, report, enabled: !off } as SlackInput;
  await api.saveSlack({ body, query: { version: before.version } });
  await show(session);
  if (!off) out.note(`Try it: ${commandLine('slack test')}`);
}

async function test(session: Session): Promise<void> {
  reportTest(session, await session.api.testSlack());
}

async function remove({ api, out }: Session): Promise<void> {
  out.result(
    await api.deleteSlack(),
    () => 'Slack is told nothing more, its URL is forgotten, and its deliveries are removed.',
  );
}

export function slackVerbs(program: Verb): void {
  const slack = program.group('slack', 'post runs and alerts to a Slack channel');
  slack.apiVerb('show', 'show the settings (the default)', show, true);
  slack
    .apiVerb('set', 'switch it on, or change where it posts and what', set)
    .option('--url-env <name>', "the environment variable that holds an incoming webhook's URL")
    .option('--events <types>', 'such as run.failed,runner.stale, or all', commaSeparated)
    .option('--report-at <time>', 'post the report each day at this time, such as 07:30, or never')
    .option('--time-zone <name>', "that time's zone, such as Europe/Berlin; at first, this machine's")
    .option('--off', 'keep the settings, but post nothing');
  slack.apiVerb('test', 'post a test message', test);
  slack.apiVerb('remove', 'stop posting, forget the URL, and remove its deliveries', remove);
}
