import { Tooltip, VisuallyHidden } from '@mantine/core';
import {
  Ban,
  Circle,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CircleMinus,
  CircleParking,
  CirclePause,
  CirclePlay,
  CircleX,
  Clock,
  Eye,
  GitMerge,
  GitPullRequest,
  GitPullRequestClosed,
  Hand,
  LifeBuoy,
  LoaderCircle,
  MessageCircleQuestion,
  Moon,
  ScanSearch,
  Shield,
  ShieldAlert,
  ShieldCheck,
  ShieldEllipsis,
  ShieldX,
  Undo2,
  Unplug,
  type LucideIcon,
} from 'lucide-react';
import type {
  AgentDto,
  DecisionDto,
  EffectDto,
  LaneIntegrationDto,
  PullRequestDto,
  Receipt,
  RequestDto,
  RoundDto,
  RunDto,
  RunSteerDto,
  StepAttemptDto,
  WorkflowRunDto,
} from '#sdk';
import { OUTCOME_LABELS, runStatusOf, statusLabel, type Outcome } from '#wording';
import classes from './status.module.css';

interface StatusProps {
  status: StatusStyle;
  /** Shows only the icon, either always or only on a phone. */
  iconOnly?: boolean | 'phone';
}

export function Status({ status: { label, tone, icon: Icon, meaning }, iconOnly = false }: StatusProps) {
  return (
    <Tooltip label={iconOnly === true ? label : meaning} disabled={!meaning && iconOnly !== true}>
      <span className={classes.status} data-icon-only={iconOnly}>
        <Icon size={15} color={colourOf(tone)} />
        {iconOnly === true ? <VisuallyHidden>{label}</VisuallyHidden> : <span className={classes.label}>{label}</span>}
      </span>
    </Tooltip>
  );
}

export type Tone = 'good' | 'bad' | 'attention' | 'active' | 'quiet';

export const colourOf = (tone: Tone) => `var(--tone-${tone})`;

export interface StatusStyle {
  label: string;
  tone: Tone;
  icon: LucideIcon;
  meaning?: string;
}

const style = (label: string, tone: Tone, icon: LucideIcon, meaning: string): StatusStyle => ({
  label,
  tone,
  icon,
  meaning,
});

/** Gives each status the label that the terminal UI has for it too. */
function labelled<Name extends string>(styles: Record<Name, [Tone, LucideIcon, meaning: string]>) {
  const statuses = Object.keys(styles) as Name[];
  const entries = statuses.map((status) => {
    const [tone, icon, meaning] = styles[status];
    return [status, style(statusLabel(status), tone, icon, meaning)];
  });
  return Object.fromEntries(entries) as Record<Name, StatusStyle>;
}

// The keys of each table come from the API's type, so a new status does not compile until it has a style.

export const RUN_STATUS = labelled<RunDto['status']>({
  queued: ['quiet', CircleDashed, 'Its turn has come, and the agent has yet to accept it.'],
  running: ['active', LoaderCircle, 'The agent is working on it.'],
  awaiting_approval: ['attention', Hand, 'The agent waits for an answer.'],
  completed: ['good', CircleCheck, 'The agent finished.'],
  failed: ['bad', CircleX, 'It ended with an error, or ran out of time.'],
  canceled: ['quiet', Ban, 'It was stopped before it finished.'],
});

export const SHOWN_RUN_STATUS = {
  ...RUN_STATUS,
  ...labelled({
    asked: ['attention', MessageCircleQuestion, 'The agent stopped to ask a question.'],
    checking: ['active', ScanSearch, 'Its agent has finished, and the work is being checked.'],
    waiting: ['attention', Moon, 'Its agent reached a usage limit. It goes on by itself afterwards.'],
  }),
};

export const runStyleOf = (run: Pick<RunDto, 'status' | 'isBeingChecked' | 'startedAt' | 'question'>) =>
  SHOWN_RUN_STATUS[runStatusOf(run)];

export const VERDICT: Record<RunDto['verdict'], StatusStyle> = {
  verified: style('Verified', 'good', ShieldCheck, 'Parallax checked the work, and it passed.'),
  failed: style('Failed checks', 'bad', ShieldX, 'The work did not pass, whatever the agent said.'),
  unverified: style(
    'Unverified',
    'quiet',
    Shield,
    "The work was not checked, or not fully, so it rests on the agent's word.",
  ),
  pending: style('Pending', 'quiet', ShieldEllipsis, 'The verdict comes when the run ends.'),
};

/** The statuses of a card that has checks and is not verified. */
export const EVIDENCE = {
  awaited: style('Needs evidence', 'quiet', ShieldEllipsis, 'It has checks, and no run has passed them.'),
  waived: style(
    'Done without evidence',
    'attention',
    ShieldAlert,
    'A person called it done, and no run passed its checks.',
  ),
};

export const CHECK_RESULT: Record<'passed' | 'failed', StatusStyle> = {
  passed: { label: 'Passed', tone: 'good', icon: CircleCheck },
  failed: { label: 'Failed', tone: 'bad', icon: CircleX },
};

export const CLAIM_VERDICT: Record<Receipt['claims'][number]['verdict'], StatusStyle> = {
  confirmed: style('Confirmed', 'good', CircleCheck, 'It was looked up, and is true.'),
  refuted: style('Refuted', 'bad', CircleX, 'It was looked up, and is false.'),
  unchecked: style('Unchecked', 'quiet', CircleDashed, 'Nothing shows whether it is true.'),
};

export const FOLLOW_UP: Record<Receipt['followUps'][number]['kind'], StatusStyle> = {
  fix: style('Sent back', 'attention', Undo2, 'The work did not pass, and its agent was told why.'),
  review: style('Review', 'quiet', Eye, 'Another agent was asked to read the work.'),
};

export const MERGE_STATUS: Record<LaneIntegrationDto['status'], StatusStyle> = {
  merged: style('Merged', 'good', GitMerge, 'It is on the integration branch.'),
  already_merged: style('Already in', 'quiet', GitMerge, 'The integration branch had it before.'),
  conflict: style('Conflict', 'bad', CircleX, 'It does not merge, and its lane is as it was.'),
  gates_failed: style('Gates failed', 'bad', CircleX, 'It merges, but then a gate fails.'),
  not_reached: style('Not reached', 'quiet', CircleDashed, 'The integration stopped before it.'),
  unfinished: style('Integration stopped', 'attention', CircleDashed, 'The integration ended without a result.'),
};

export const WORKFLOW_RUN_STATUS: Record<WorkflowRunDto['status'], StatusStyle> = {
  running: style('Running', 'active', LoaderCircle, 'One of its steps is under way.'),
  waiting: style('Needs you', 'attention', Hand, 'It waits at a gate.'),
  completed: style('Completed', 'good', CircleCheck, 'It has taken its last step.'),
  failed: style('Failed', 'bad', CircleX, 'A step failed, with no way back left.'),
  rejected: style('Rejected', 'quiet', CircleMinus, 'A person ended it at a gate.'),
  canceled: RUN_STATUS.canceled,
};

export const ATTEMPT_STATUS: Record<StepAttemptDto['status'], StatusStyle> = {
  ...WORKFLOW_RUN_STATUS,
  running: style('Running', 'active', LoaderCircle, 'The step is under way.'),
  completed: style('Completed', 'good', CircleCheck, 'The step passed.'),
  failed: style('Failed', 'bad', CircleX, 'The step did not pass.'),
  requested: style('Requested', 'good', CirclePlay, 'The agent has its request, and the workflow did not wait for it.'),
  approved: style('Approved', 'good', CircleCheck, 'A person let the run go on.'),
  lapsed: style('Lapsed', 'quiet', CircleDashed, 'What was approved has changed since, so the gate asked again.'),
};

export const REQUEST_STATUS: Record<RequestDto['status'], StatusStyle> = {
  waiting: style('Waiting', 'quiet', Clock, 'It starts by itself when its turn comes.'),
  held: style('Held', 'attention', CirclePause, 'It starts only once a person releases it.'),
  parked: style('Parked', 'attention', CircleParking, 'It goes on when its project or route is back.'),
  started: style('Started', 'good', CirclePlay, 'It has a run.'),
  dropped: style('Dropped', 'quiet', Ban, 'It left the line without a run.'),
};

export const PULL_STATE: Record<PullRequestDto['state'], StatusStyle> = {
  open: style('Open', 'active', GitPullRequest, 'Parallax follows it.'),
  merged: style('Merged', 'good', GitMerge, 'It is in its base branch.'),
  closed: style('Closed', 'quiet', GitPullRequestClosed, 'It was closed without a merge.'),
  stopped: style('Not followed', 'quiet', CircleMinus, 'Parallax left it open, and no longer follows it.'),
};

export const PULL_NEEDS_YOU = style('Needs you', 'attention', Hand, 'It waits for a person.');

export const pullStyleOf = ({ state, need }: PullRequestDto) => (need ? PULL_NEEDS_YOU : PULL_STATE[state]);

export const ROUND_RESULT: Record<NonNullable<RoundDto['result']> | 'waiting' | 'running', StatusStyle> = {
  waiting: REQUEST_STATUS.waiting,
  running: RUN_STATUS.running,
  pushed: style('Pushed', 'good', CircleCheck, 'The agent changed the branch.'),
  unchanged: style('Changed nothing', 'quiet', CircleMinus, 'The agent finished without a commit.'),
  failed: RUN_STATUS.failed,
  canceled: RUN_STATUS.canceled,
};

const outcome = (name: Outcome, tone: Tone, icon: LucideIcon) => ({ label: OUTCOME_LABELS[name], tone, icon });

/** What became of an item, in the report. */
export const OUTCOME: Record<Outcome, StatusStyle> = {
  question: outcome('question', 'attention', SHOWN_RUN_STATUS.asked.icon),
  stuck: outcome('stuck', 'attention', LifeBuoy),
  failed: outcome('failed', 'bad', CircleX),
  pull_request: outcome('pull_request', 'active', GitPullRequest),
  held: outcome('held', 'attention', CirclePause),
  merged: outcome('merged', 'good', GitMerge),
  done: outcome('done', 'good', CircleCheck),
  working: outcome('working', 'active', LoaderCircle),
  waiting: outcome('waiting', 'quiet', Clock),
  closed: outcome('closed', 'quiet', GitPullRequestClosed),
  canceled: outcome('canceled', 'quiet', Ban),
  dropped: outcome('dropped', 'quiet', CircleMinus),
};

export const STEER_STATUS: Record<RunSteerDto['status'], StatusStyle> = {
  pending: style('Sending', 'quiet', Clock, 'It is on its way to the agent.'),
  accepted: style('Accepted', 'active', CircleDot, 'The agent reads it after its next tool call.'),
  delivered: style('Delivered', 'good', CircleCheck, 'The agent has read it.'),
  undelivered: style('Not delivered', 'bad', CircleX, 'The agent never read it.'),
  unconfirmed: style('Unconfirmed', 'attention', CircleDashed, 'The agent may not have read it.'),
};

export const AGENT_STATUS = labelled<AgentDto['status'] | 'waiting'>({
  idle: ['quiet', Circle, 'Ready for work.'],
  waiting: ['quiet', CircleDashed, 'Its run has yet to start.'],
  busy: ['active', LoaderCircle, 'It is working on a run.'],
  awaiting_approval: ['attention', Hand, 'Its run waits for an answer.'],
  paused: ['attention', CirclePause, 'Work waits in its line until it is resumed.'],
  resting: ['attention', Moon, 'It reached a usage limit or failed repeatedly, and goes on later.'],
  offline: ['bad', Unplug, 'No runner that offers it has been heard from lately.'],
  disabled: ['quiet', CircleMinus, "It is turned off in its runner's config."],
});

export const EFFECT_STATUS: Record<EffectDto['status'], StatusStyle> = {
  pending: style('Pending', 'active', Clock, 'It is sent until it lands.'),
  landed: style('Landed', 'good', CircleCheck, 'The other side accepted it.'),
  failed: style('Failed', 'bad', CircleX, 'It was refused, and is sent again only when you retry it.'),
  superseded: style(
    'Superseded',
    'quiet',
    CircleMinus,
    'A later write, or the deletion of its item, made it needless.',
  ),
};

export const DECISION: Record<DecisionDto['outcome'] | 'undecided', StatusStyle> = {
  undecided: style('Deciding', 'quiet', CircleDashed, 'Routing has yet to see it.'),
  dispatched: style('Dispatched', 'good', CirclePlay, "It put a request in an agent's line."),
  held: style('Held', 'attention', CirclePause, 'Its request had to wait for a person.'),
  skipped: style('Skipped', 'quiet', CircleMinus, 'No route fired.'),
  noted: style('Noted', 'quiet', CircleDot, 'No route can match this kind of event.'),
};
