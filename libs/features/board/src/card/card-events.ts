import type { EndStatus, Run } from '#domain/runs';
import type { LoggedEvent } from '#platform/events';
import { cardRef, clipToLine, type CardColumn, type Terms } from '#rules';
import { INTEGRATION_RESULTS, type IntegrationResult } from '#wording';

/** An agent, or any suitable agent of a runner. `runner` is the runner's name at the time of the assignment. */
export type Assignee =
  { agent: string; runner: null; runnerId: null } | { agent: null; runner: string; runnerId: string };

export interface Schedule {
  everyMinutes: number;
  maxRuns: number;
}

export interface CardText {
  title: string;
  body: string;
  timeoutSeconds: number;
  execution: Terms;
}

/** Where a round left its work. */
export interface CardLane {
  repository: string;
  branch: string;
  base: string;
  commit: string;
  isPushed: boolean;
  runnerId: string;
  agent: string;
}

/** What an integration made of the card's lane. */
export interface LaneIntegration {
  status: IntegrationResult;
  runId: string;
}

export interface Opening extends Omit<CardText, 'execution'>, Partial<Pick<CardText, 'execution'>> {
  number: number;
  column: CardColumn;
  labels: string[];
  assignee: Assignee | null;
  parents: number[];
  standing: Schedule | null;
  /** For a card that an agent opened, the run that opened the first card of its family. */
  origin?: string | undefined;
}

/** `asked` is a run that completed with a question, and so has not finished the work. */
export type RoundResult = EndStatus | 'asked';

interface CardData {
  'card.opened': Opening;
  'card.edited': Partial<CardText>;
  'card.labeled': { added: string[]; removed: string[] };
  'card.assigned': { assignee: Assignee | null };
  'card.linked': { added: number[]; removed: number[] };
  'card.scheduled': { standing: Schedule | null };
  /** `override` is a person's reason for calling it done without evidence. */
  'card.moved': { to: CardColumn; override?: string };
  'card.commented': { body: string };
  'card.sent_back': { body: string };
  'card.archived': object;
  'card.restored': object;
  /** A standing card's schedule has come round. */
  'card.ticked': object;
  'card.retried': { runId: string };
  /** The question of its latest round was answered. */
  'card.resumed': { runId: string };
  'card.started': { runId: string; agent: string };
  /** The assignee's run has ended. A canceled run leaves no comment. */
  'card.finished': {
    status: RoundResult;
    body: string | null;
    to: CardColumn;
    verdict?: Run['verdict'];
    lane?: CardLane | undefined;
    /** The round committed new work, whether or not that passed. */
    hasAdvanced?: boolean | undefined;
  };
  'card.integrated': LaneIntegration;
  /** Its request was taken out of the line. */
  'card.dropped': { reason: string };
}

/** One thing that happens to a card. */
export type CardChange = { [Type in keyof CardData]: { type: Type; data: CardData[Type] } }[keyof CardData];

export type CardEvent = Omit<LoggedEvent, 'type' | 'data'> & CardChange;

export const CARD_STREAM = 'card';

export const streamOf = (number: number) => `${CARD_STREAM}/${number}`;

/** The assignee's name, as a route's `assignees` clause and `assignee` outcome write it. */
export const nameOf = ({ agent, runner }: Assignee) => agent ?? `runner:${runner}`;

export const isSameAssignee = (a: Assignee | null, b: Assignee | null) =>
  a?.agent === b?.agent && a?.runnerId === b?.runnerId;

const quoted = (text: string) => `"${clipToLine(text.trim(), 80)}"`;

const both = (gained: string, added: string[], lost: string, removed: string[]) =>
  [added.length && `${gained} ${added.join(', ')}`, removed.length && `${lost} ${removed.join(', ')}`]
    .filter(Boolean)
    .join(' and ');

const FIELD_NAMES: Record<string, string> = {
  title: 'title',
  body: 'description',
  timeoutSeconds: 'time limit',
  execution: 'checks and limits',
};

/** What the actor did, for the log and the card's history. */
export function describe({ type, data }: CardChange): string {
  switch (type) {
    case 'card.opened':
      return `opened ${quoted(data.title)}${data.assignee ? ` for ${nameOf(data.assignee)}` : ''}`;
    case 'card.edited':
      return `changed the ${Object.keys(data)
        .map((field) => FIELD_NAMES[field])
        .join(' and the ')}`;
    case 'card.labeled':
      return both('added', data.added, 'removed', data.removed);
    case 'card.assigned':
      return `gave it to ${data.assignee ? nameOf(data.assignee) : 'nobody'}`;
    case 'card.linked':
      return both('made it wait for', data.added.map(cardRef), 'freed it from', data.removed.map(cardRef));
    case 'card.scheduled':
      return data.standing
        ? `scheduled it every ${data.standing.everyMinutes} min, for ${data.standing.maxRuns} run(s)`
        : 'took its schedule off';
    case 'card.moved':
      return `moved it to ${data.to}${data.override ? ` without evidence, because "${data.override.replace(/\s+/g, ' ')}"` : ''}`;
    case 'card.commented':
      return `commented ${quoted(data.body)}`;
    case 'card.sent_back':
      return `sent it back with ${quoted(data.body)}`;
    case 'card.archived':
      return 'archived it';
    case 'card.restored':
      return 'restored it';
    case 'card.ticked':
      return 'asked for its scheduled run';
    case 'card.retried':
      return `retried run ${data.runId}`;
    case 'card.resumed':
      return `answered the question of run ${data.runId}`;
    case 'card.started':
      return `started on it, as run ${data.runId}`;
    case 'card.finished':
      if (data.status === 'asked') return `asked a question, leaving it in ${data.to}`;
      return `${data.status === 'canceled' ? 'was stopped' : data.status}, leaving it in ${data.to}`;
    case 'card.integrated':
      return `noted that its lane ${INTEGRATION_RESULTS[data.status]}`;
    case 'card.dropped':
      return `took it out of the line: ${data.reason}`;
  }
}
