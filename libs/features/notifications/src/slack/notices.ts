import prettyMilliseconds from 'pretty-ms';
import type { RunDto } from '#domain/runs';
import { ALERT_TYPES, RECOVERIES, type SLACK_EVENTS } from '#rules';
import { DURATION_STYLE, spelledOut } from '#wording';
import { ALERT_TEXTS } from '../alerts/alert-texts.js';
import type { NotificationContext } from '../notification-context.js';
import type { Notice } from './slack-message.js';

type Topic = (typeof SLACK_EVENTS)[number];
type NoticeBuilder = (context: NotificationContext, dashboardUrl: string) => Notice | undefined;

const spanOf = (ms: number) => prettyMilliseconds(Math.max(0, ms), DURATION_STYLE);

const ranFor = ({ startedAt, endedAt }: RunDto) =>
  startedAt && endedAt && spanOf(endedAt.getTime() - startedAt.getTime());

function aboutRun(emoji: string, verb: string, details: (run: RunDto) => Partial<Notice>): NoticeBuilder {
  return ({ run, agent }, dashboardUrl) => {
    if (!run) return undefined;
    const { facts = [], ...more } = details(run);
    const name = agent?.displayName ?? run.agentProfile;
    return {
      emoji,
      headline: `${name} ${verb}`,
      subject: { text: [run.triggerRef, run.title].filter(Boolean).join(' '), url: run.triggerUrl },
      facts: [['Agent', run.agentProfile], ['Route', run.routeName ?? 'manual'], ...facts],
      link: { text: 'Open the run', url: `${dashboardUrl}/runs/${run.id}` },
      avatar: agent?.avatarUrl ? { url: agent.avatarUrl, alt: name } : undefined,
      ...more,
    };
  };
}

const ending = (run: RunDto, body: string | null): Partial<Notice> => ({
  body,
  facts: [
    ['Took', ranFor(run)],
    ['Cost', run.usage?.costUsd ? `$${run.usage.costUsd.toFixed(2)}` : undefined],
  ],
});

function question({ id, approvalDetail: asked }: RunDto): Partial<Notice> {
  if (!asked) return { body: 'It is no longer waiting.' };
  return {
    body: asked.question ?? asked.description,
    code: asked.command && spelledOut(asked.command),
    facts: [
      ['Time left', spanOf(Date.parse(asked.expiresAt) - Date.now())],
      ['Run', id],
    ],
  };
}

const workHeld: NoticeBuilder = ({ event: { ref, decision }, request }, dashboardUrl) => ({
  emoji: 'double_vertical_bar',
  headline: 'Work is held until a person releases it',
  subject: { text: [ref, request?.title].filter(Boolean).join(' ') },
  body: decision?.detail,
  facts: [['Route', decision?.routeId]],
  link: { text: 'Release or drop it', url: dashboardUrl },
});

const workflowRunUrl = ({ stream }: NotificationContext['event'], dashboardUrl: string) =>
  `${dashboardUrl}/workflows/runs/${stream?.split('/')[1]}`;

const gateOpened: NoticeBuilder = ({ event }, dashboardUrl) => ({
  emoji: 'construction',
  headline: event.decision?.detail ?? '',
  subject: { text: [event.ref, event.data.title].filter(Boolean).join(' ') },
  body: event.data.shown && spelledOut(event.data.shown),
  facts: [['Gate', event.data.gateId]],
  link: { text: 'Read it all, and answer', url: workflowRunUrl(event, dashboardUrl) },
});

const workflowFailed: NoticeBuilder = ({ event }, dashboardUrl) => ({
  emoji: 'x',
  headline: 'A workflow failed',
  body: event.decision?.detail,
  link: { text: 'Open its run', url: workflowRunUrl(event, dashboardUrl) },
});

function aboutAlert(isOver: boolean): NoticeBuilder {
  return ({ event: { data, createdAt } }, dashboardUrl) => {
    if (!data.alert) return undefined;
    const { type, name, detail, raisedAt } = data.alert;
    const { raised, recovered, advice } = ALERT_TEXTS[type];
    const link = { text: 'Open Parallax', url: dashboardUrl };
    const lasted = spanOf(createdAt.getTime() - new Date(raisedAt).getTime());
    return isOver
      ? { emoji: 'large_green_circle', headline: recovered(name), facts: [['Lasted', lasted]], link }
      : { emoji: 'rotating_light', headline: raised(name), body: [detail, advice].filter(Boolean).join('\n'), link };
  };
}

const BUILDERS: Partial<Record<string, NoticeBuilder>> = {
  'run.started': aboutRun('arrow_forward', 'started', () => ({})),
  'run.completed': aboutRun('white_check_mark', 'completed a run', (run) => ending(run, run.summary)),
  'run.failed': aboutRun('x', 'failed', (run) => ending(run, run.error)),
  'run.canceled': aboutRun('no_entry_sign', 'was canceled', (run) => ending(run, run.error)),
  'run.needs_approval': aboutRun('raising_hand', 'needs approval', question),
  'run.asked': aboutRun('question', 'asks a question', (run) => ending(run, run.question)),
  'run.stuck': aboutRun('sos', 'is stuck', ({ stuckReason }) => ({ body: stuckReason })),
  'request.held': workHeld,
  'gate.opened': gateOpened,
  'workflow.failed': workflowFailed,
  ...Object.fromEntries(ALERT_TYPES.map((type) => [type, aboutAlert(false)])),
  ...Object.fromEntries(ALERT_TYPES.map((type) => [RECOVERIES[type], aboutAlert(true)])),
};

/** The subscription that an event falls under, if Slack is ever told of it. */
export function slackTopicOf(type: string): Topic | undefined {
  return ALERT_TYPES.find((alert) => RECOVERIES[alert] === type) ?? (BUILDERS[type] && (type as Topic));
}

export const noticeOf: NoticeBuilder = (context, dashboardUrl) => BUILDERS[context.event.type]?.(context, dashboardUrl);
