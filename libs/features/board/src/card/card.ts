import { isDeepStrictEqual } from 'node:util';
import type { Run } from '#domain/runs';
import { editNames, type CardColumn, type Terms } from '#rules';
import type { CardEvent, CardLane, LaneIntegration, Opening, RoundResult, Schedule } from './card-events.js';
import { checksOf, removedChecks } from './evidence.js';

export const COMMENT_KINDS = ['comment', 'feedback', 'result', 'failure', 'question'] as const;

export interface CardComment {
  /** The id of the comment's event. */
  id: number;
  kind: (typeof COMMENT_KINDS)[number];
  author: string;
  body: string;
  runId: string | null;
  createdAt: Date;
}

export interface Card extends Omit<Opening, 'standing'> {
  orgId: string;
  itemId: number;
  author: string;
  /** Grows with each edit. A move, a comment or a run does not count, so it makes no client's copy stale. */
  version: number;
  /** The id of the event that brought the card to its column, by which the column is sorted. */
  place: number;
  standing: (Schedule & { runs: number }) | null;
  /** When its schedule was set, or last came round. */
  tickedAt: Date;
  archived: boolean;
  /** The event that asks for a round. Starting the round clears it, so a failed round is never repeated by itself. */
  wanted: { eventId: number; depth: number; bySchedule: boolean } | null;
  /** Its assignee's run, while that is active. A route's run is not the card's own. */
  runId: string | null;
  rounds: number;
  /** The latest round's run and how it ended, once it has. */
  lastRunId: string | null;
  lastResult: RoundResult | null;
  execution: Terms;
  /** The verdict on the latest round's work, by the checks that the card has now. */
  verdict: Run['verdict'];
  /** The checks that its rounds have had and not yet passed. Taking one off the card does not take it off this list. */
  unmetChecks: string[];
  /** Its checks changed while it was done, so its verdict ends when it is reopened. */
  hasStaleVerdict: boolean;
  /** Its finished work was sent back, and no round has added to that work since. */
  owesCommit: boolean;
  lane: CardLane | null;
  /** What became of the lane's present commit. */
  integration: LaneIntegration | null;
  /** Why it is done without evidence. */
  override: { by: string; reason: string } | null;
  comments: CardComment[];
  createdAt: Date;
  updatedAt: Date;
}

const EDITS = ['card.edited', 'card.labeled', 'card.assigned', 'card.linked', 'card.scheduled'];

/** Computes a card from its stream. Returns undefined for an empty stream. */
export function foldCard([first, ...rest]: readonly CardEvent[]): Card | undefined {
  if (first?.type !== 'card.opened') return undefined;
  const { id, orgId, actor, createdAt, data } = first;
  const card: Card = {
    ...data,
    version: 1 + rest.filter(({ type }) => EDITS.includes(type)).length,
    orgId,
    itemId: first.itemId!,
    author: actor,
    place: id,
    createdAt,
    updatedAt: createdAt,
    ...scheduled(data.standing, first),
    archived: false,
    runId: null,
    lastRunId: null,
    rounds: 0,
    lastResult: null,
    comments: [],
    execution: data.execution ?? {},
    verdict: null,
    lane: null,
    integration: null,
    override: null,
    unmetChecks: [],
    hasStaleVerdict: false,
    owesCommit: false,
  };
  for (const event of rest) {
    const comment = commentIn(event);
    if (comment) card.comments.push(comment);
    Object.assign(card, changedBy(event, card), { updatedAt: event.createdAt });
  }
  return card;
}

const wantedBy = ({ id, depth, type }: CardEvent) => ({ eventId: id, depth, bySchedule: type === 'card.ticked' });

export const hasSameChecks = (a: Terms, b: Terms) =>
  isDeepStrictEqual([a.verify ?? [], a.reviewer], [b.verify ?? [], b.reviewer]);

function scheduled(schedule: Schedule | null, event: CardEvent) {
  return {
    standing: schedule && { ...schedule, runs: 0 },
    tickedAt: event.createdAt,
    wanted: schedule ? null : wantedBy(event),
  };
}

function changedBy(event: CardEvent, card: Card): Partial<Card> {
  const { type, data } = event;
  const reopened = card.hasStaleVerdict && { verdict: null, hasStaleVerdict: false };
  const movedTo = (column: CardColumn) =>
    column === card.column ? {} : { column, place: event.id, override: null, ...reopened };
  const again = card.standing ? {} : { wanted: wantedBy(event) };
  switch (type) {
    case 'card.edited':
      if (!data.execution || hasSameChecks(data.execution, card.execution)) return data;
      return { ...data, ...(card.column === 'done' ? { hasStaleVerdict: true } : { verdict: null }) };
    case 'card.labeled':
      return { labels: editNames(card.labels, data.added, data.removed) };
    case 'card.assigned':
      return { ...data, ...again };
    case 'card.linked':
      return { parents: [...card.parents.filter((parent) => !data.removed.includes(parent)), ...data.added] };
    case 'card.scheduled':
      // Taking a schedule off is how a person stops it, so that asks for no round.
      return { ...scheduled(data.standing, event), wanted: null };
    case 'card.moved':
      return {
        ...movedTo(data.to),
        ...(data.to === 'todo' && again),
        ...(data.override && { override: { by: event.actor, reason: data.override } }),
        ...(data.override && { unmetChecks: checksOf(card.execution) }),
      };
    case 'card.sent_back':
      return {
        ...movedTo('todo'),
        ...again,
        verdict: card.verdict === 'failed' ? 'failed' : null,
        owesCommit: card.owesCommit || (!!card.lane && card.lastResult === 'completed'),
      };
    case 'card.archived':
      return { archived: true };
    case 'card.restored':
      return { archived: false };
    case 'card.ticked':
      return {
        standing: card.standing && { ...card.standing, runs: card.standing.runs + 1 },
        tickedAt: event.createdAt,
        wanted: wantedBy(event),
      };
    case 'card.retried':
    case 'card.resumed':
      return { ...movedTo('todo'), wanted: wantedBy(event) };
    case 'card.started':
      return {
        ...movedTo('doing'),
        wanted: null,
        runId: data.runId,
        rounds: card.rounds + 1,
        lastRunId: null,
        lastResult: null,
        verdict: null,
        unmetChecks: [...new Set([...card.unmetChecks, ...checksOf(card.execution)])],
      };
    case 'card.finished':
      return {
        ...movedTo(data.to),
        runId: null,
        lastRunId: card.runId,
        lastResult: data.status,
        // Passing the checks that are left does not make up for one that was removed.
        verdict: data.verdict === 'verified' && removedChecks(card).length ? null : (data.verdict ?? null),
        unmetChecks: data.verdict === 'verified' ? removedChecks(card) : card.unmetChecks,
        owesCommit: card.owesCommit && data.status !== 'completed' && !data.hasAdvanced,
        lane: data.lane ?? card.lane,
        integration: data.lane && data.lane.commit !== card.lane?.commit ? null : card.integration,
      };
    case 'card.integrated':
      // An integration that did not get to the lane does not undo what an earlier one found.
      return card.integration && ['not_reached', 'unfinished'].includes(data.status) ? {} : { integration: data };
    case 'card.dropped':
      return { wanted: null };
    case 'card.opened':
    case 'card.commented':
      return {};
  }
}

function commentIn({
  id,
  type,
  data,
  actor: author,
  causeRunId: runId,
  createdAt,
}: CardEvent): CardComment | undefined {
  const about = { id, author, runId, createdAt };
  if (type === 'card.commented') return { ...about, kind: 'comment', body: data.body };
  if (type === 'card.sent_back') return { ...about, kind: 'feedback', body: data.body };
  if (type !== 'card.finished' || !data.body) return undefined;
  if (data.status === 'asked') return { ...about, kind: 'question', body: data.body };
  return { ...about, kind: data.status === 'failed' ? 'failure' : 'result', body: data.body };
}

export const wasSentBack = ({ comments }: Card) =>
  comments.findLast(({ kind }) => kind === 'feedback' || kind === 'result')?.kind === 'feedback';

const awaitsAssignee = ({ column, assignee, archived, runId }: Card) =>
  column === 'todo' && !!assignee && !archived && !runId;

/** Whether it belongs in a line, once its parents are done. */
export const isDue = (card: Card) => !!card.wanted && awaitsAssignee(card);

export const hasRunsLeft = ({ standing }: Pick<Card, 'standing'>) => !!standing && standing.runs < standing.maxRuns;

/** When the card's next scheduled run is due. Null if anything but time is in the way. */
export function nextTickOf(card: Card): Date | null {
  if (!card.standing || !hasRunsLeft(card) || card.wanted || !awaitsAssignee(card)) return null;
  return new Date(card.tickedAt.getTime() + Math.round(card.standing.everyMinutes * 60_000));
}
