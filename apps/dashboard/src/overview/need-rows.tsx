import { CircleAlert, GitPullRequest, LifeBuoy, MessageCircleQuestion, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AlertDto, NeedCountDto, NeedDto } from '#sdk';
import { counted, spelledOut } from '#wording';
import { ResumeButton } from '../agents/pause.js';
import { ForgetRunnerButton } from '../agents/runners.js';
import { HoldActions } from '../pull-requests/pull-actions.js';
import { PollNowButton } from '../projects/poll-now-button.js';
import { PullTitle } from '../pull-requests/pull-links.js';
import { DropAllButton, RequestActions } from '../queue/request-actions.js';
import { RetryEffectsButton } from '../runs/effects.js';
import { OpenQuestion } from '../runs/open-question.js';
import { Question } from '../runs/question.js';
import { CancelButton } from '../runs/run-actions.js';
import { RunTitle } from '../runs/run-columns.js';
import { ActionButton } from '../ui/action-button.js';
import { quoted } from '../ui/format.js';
import { LinkButton, OutsideLink, pathTo, TextLink } from '../ui/links.js';
import {
  EFFECT_STATUS,
  PULL_NEEDS_YOU,
  REQUEST_STATUS,
  RUN_STATUS,
  SHOWN_RUN_STATUS,
  WORKFLOW_RUN_STATUS,
  type StatusStyle,
} from '../ui/status.js';
import { Dim } from '../ui/text.js';
import { GateAnswer } from '../workflows/gates/gate-answer.js';
import { WorkflowRunTitle } from '../workflows/runs/workflow-run-title.js';
import { Row, type RowProps } from './rows.js';

interface NeedKind {
  status: StatusStyle;
  /** How many needs of this kind get their own row. By default, all that the server sent do. */
  maxRows?: number;
  /** Builds the summary row for the needs that have no row of their own. */
  rest: (count: number, oldest: NeedDto | undefined) => Omit<RowProps, 'status'>;
}

const STUCK: StatusStyle = { label: 'Stuck', tone: 'attention', icon: LifeBuoy };
const BROKEN: StatusStyle = { label: 'Broken project', tone: 'bad', icon: CircleAlert };

const more = (noun: string, to?: string) => (count: number) => {
  const title = counted(count, `more ${noun}`);
  return to
    ? { title: <TextLink to={to}>{title}</TextLink> }
    : { title, detail: 'They appear as you deal with these.' };
};

const NEED_KINDS: Record<NeedDto['kind'], NeedKind> = {
  question: { status: RUN_STATUS.awaiting_approval, rest: more('question', '/runs?status=awaiting_approval') },
  open_question: { status: SHOWN_RUN_STATUS.asked, maxRows: 5, rest: more('open question') },
  gate: { status: WORKFLOW_RUN_STATUS.waiting, maxRows: 5, rest: more('waiting gate', '/workflows?status=waiting') },
  pull_request: {
    status: { ...PULL_NEEDS_YOU, icon: GitPullRequest },
    maxRows: 5,
    rest: more('pull request', '/report'),
  },
  stuck_run: { status: STUCK, maxRows: 5, rest: more('stuck run') },
  stuck_bead: { status: STUCK, maxRows: 5, rest: more('stuck bead') },
  alert: { status: { label: 'Alert', tone: 'bad', icon: TriangleAlert }, rest: more('alert') },
  broken_project: { status: BROKEN, rest: more('broken project', '/projects') },
  missing_permission: { status: BROKEN, rest: more('limited project', '/projects') },
  failed_write: { status: EFFECT_STATUS.failed, maxRows: 5, rest: more('failed write') },
  held_request: { status: REQUEST_STATUS.held, maxRows: 5, rest: more('held request', '/queue?status=held') },
  parked_request: {
    status: REQUEST_STATUS.parked,
    maxRows: 0,
    rest: (count, oldest) => ({
      title: <TextLink to="/queue?status=parked">{counted(count, 'parked request')}</TextLink>,
      detail: oldest && `“${oldest.title}” is parked because ${oldest.request?.reason}.`,
      actions: <DropAllButton status="parked" count={count} size="xs" />,
    }),
  },
  missing_agent: {
    status: { ...REQUEST_STATUS.waiting, tone: 'attention' },
    maxRows: 0,
    rest: (count, oldest) => ({
      actions: oldest?.request && oldest.request.routeId !== 'manual' && (
        <LinkButton to={pathTo.route(oldest.request.routeId)} size="xs">
          Open the route
        </LinkButton>
      ),
      title: <TextLink to="/queue?status=waiting">{counted(count, 'request')} for a missing agent</TextLink>,
      detail: "Put the agent or workflow back, or mend the route's target.",
    }),
  },
};

/** For each type of alert, the page to look at, and what can be done from the row. */
const ALERT_ACTIONS: Partial<Record<AlertDto['type'], (subject: string) => { to: string; actions?: ReactNode }>> = {
  'runner.stale': (id) => ({ to: '/agents', actions: <ForgetRunnerButton id={id} /> }),
  'hermes.down': () => ({ to: '/agents' }),
  'effects.failing': (id) => ({ to: pathTo.project(id) }),
  'queue.paused': () => ({ to: '/settings/api' }),
  'deliveries.failing': () => ({ to: '/settings' }),
  'agent.backed_off': (agentProfile) => ({
    to: pathTo.agent(agentProfile),
    actions: <ResumeButton target={{ agentProfile }} />,
  }),
  'run.stalled': (id) => ({ to: pathTo.run(id), actions: <CancelButton runId={id} size="xs" /> }),
};

/** Returns the links and buttons of a need's row. */
function controlsOf({
  kind,
  title,
  run,
  gate,
  alert,
  request,
  pullRequest,
  projectId,
  question,
}: NeedDto): Partial<RowProps> {
  if (pullRequest) {
    const actions = (
      <>
        <HoldActions pull={pullRequest} size="xs" />
        <OutsideLink href={pullRequest.url}>Open it</OutsideLink>
      </>
    );
    return { title: <PullTitle pull={pullRequest} />, actions };
  }
  if (question) {
    const link = (
      <>
        <TextLink to={pathTo.run(question.runId)}>{title}</TextLink>
        <Dim>&ensp;{question.ref}</Dim>
      </>
    );
    return { title: link, detail: `${question.agentProfile} asks`, body: <OpenQuestion question={question} /> };
  }
  if (run) {
    const link = <RunTitle run={run} />;
    if (kind === 'failed_write') return { title: link, actions: <RetryEffectsButton run={run} /> };
    if (kind === 'question' && run.approvalDetail) {
      const icon = run.approvalDetail.kind === 'clarify' && { icon: MessageCircleQuestion };
      const body = <Question runId={run.id} question={run.approvalDetail} />;
      return { title: link, status: { ...RUN_STATUS.awaiting_approval, ...icon }, body };
    }
    const actions = (
      <ActionButton
        size="xs"
        act={(api) => api.dismissStuckRun({ path: { id: run.id } })}
        done={`Dismissed ${quoted(run.title)}.`}
      >
        Dismiss
      </ActionButton>
    );
    return { title: link, actions };
  }
  if (gate) {
    const workflowRun = { id: gate.workflowRunId, title: spelledOut(title), ref: gate.ref };
    return { title: <WorkflowRunTitle run={workflowRun} />, body: <GateAnswer gate={gate} /> };
  }
  if (request) {
    const link = (
      <>
        <TextLink to={pathTo.request(request.id)}>{title}</TextLink>
        <Dim>&ensp;{request.triggerRef}</Dim>
      </>
    );
    return { title: link, actions: <RequestActions request={request} size="xs" /> };
  }
  if (projectId) {
    const actions = (
      <>
        <PollNowButton />
        <LinkButton to={pathTo.project(projectId)} size="xs">
          Open
        </LinkButton>
      </>
    );
    return { actions };
  }
  const action = alert && ALERT_ACTIONS[alert.type]?.(alert.subject);
  return action ? { title: <TextLink to={action.to}>{title}</TextLink>, actions: action.actions } : {};
}

/** Needs are listed oldest first, so that a new one moves no button. A last row sums up those that are not shown. */
export function RowsOfKind({ kind, total, needs, maxRows }: NeedCountDto & { needs: NeedDto[]; maxRows?: number }) {
  const { status, rest } = NEED_KINDS[kind];
  const ofKind = needs.filter((need) => need.kind === kind);
  const shown = ofKind.slice(0, maxRows ?? NEED_KINDS[kind].maxRows);
  return (
    <>
      {shown.map((need) => (
        <Row
          key={need.id}
          status={status}
          title={need.title}
          detail={need.detail}
          since={need.since}
          {...controlsOf(need)}
        />
      ))}
      {total > shown.length && <Row status={status} {...rest(total - shown.length, ofKind[0])} />}
    </>
  );
}
