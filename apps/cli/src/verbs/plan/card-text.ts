import type { CardDetailDto, CardDto, RelativeDto } from '#sdk';
import { INTEGRATION_RESULTS, nameOfActor } from '#wording';
import { indented } from '../../words.js';
import { describeReceipt } from '../helpers/receipt-text.js';
import type { Session } from '../helpers/verb.js';

export const COLUMNS: CardDto['column'][] = ['todo', 'doing', 'review', 'done'];

const assigneeOf = ({ assignee }: CardDto) => (assignee ? (assignee.agent ?? `runner ${assignee.runner}`) : 'nobody');

/** What a person should know about the card beyond its column. */
function noteOn({ reason, standing, column, lastResult, verdict, integration }: CardDto): string | null {
  const next =
    standing?.nextAt &&
    `its run ${standing.runs + 1} of ${standing.maxRuns} is at ${new Date(standing.nextAt).toLocaleString()}`;
  const failure =
    lastResult === 'failed' && (standing ? 'its last run failed' : column === 'review' && !reason && 'its run failed');
  const notes = [
    failure,
    lastResult === 'asked' && column === 'review' && 'its run asked a question',
    next ?? reason ?? (verdict === 'verified' && verdict),
    integration && `its lane ${INTEGRATION_RESULTS[integration.status]} (${integration.runId})`,
  ];
  return notes.filter(Boolean).join('; ') || null;
}

export function cardsTable({ out }: Session, cards: CardDto[]): string {
  return out.table(
    cards,
    [
      ['card', (card) => card.number],
      ['column', (card) => card.column],
      ['title', (card) => card.title, 'clip'],
      ['assignee', assigneeOf],
      ['labels', (card) => card.labels.join(', '), 'clip'],
      ['updated', (card) => out.ago(card.updatedAt)],
    ],
    noteOn,
  );
}

export function cardStatusText(card: CardDto): string {
  const note = noteOn(card);
  if (card.archived) return `Card ${card.number} is archived.`;
  return `Card ${card.number} is in ${card.column}, assigned to ${assigneeOf(card)}${note ? `: ${note}` : ''}.`;
}

const listed = (cards: RelativeDto[]) => cards.map(({ number, column }) => `${number} (${column})`).join(', ');

export function describeCard(session: Session, card: CardDetailDto, withHistory: boolean) {
  const { out } = session;
  const { standing, override } = card;
  return [
    out.fields({
      Card: `${card.ref} ${card.url}`,
      Title: card.title,
      Column: card.column + (card.archived ? ', archived' : ''),
      Assignee: assigneeOf(card),
      Now: noteOn(card),
      Run: card.runId,
      Request: card.requestId,
      Labels: card.labels.join(', '),
      'Waits for': listed(card.parents),
      Blocks: listed(card.children),
      Standing: standing && `every ${standing.everyMinutes} min; ${standing.runs} of ${standing.maxRuns} runs used`,
      Checks: card.hasChecks
        ? [...(card.execution.verify ?? []), card.execution.reviewer && `review by ${card.execution.reviewer}`]
            .filter(Boolean)
            .join(', ')
        : null,
      Override: override && `by ${nameOfActor(override.by)}: ${override.reason}`,
      Opened: `${out.ago(card.createdAt)} by ${nameOfActor(card.author)}`,
    }),
    indented(card.body),
    ...card.comments.map(
      ({ kind, author, body, createdAt }) =>
        `${nameOfActor(author)}, ${out.ago(createdAt)} (${kind}):\n${indented(body)}`,
    ),
    ...(card.receipt && card.lastRunId ? describeReceipt(session, card.receipt, card.lastRunId) : []),
    withHistory &&
      card.history
        .map(({ createdAt, actor, detail }) => `${out.ago(createdAt)}: ${nameOfActor(actor)} ${detail}`)
        .join('\n'),
  ];
}
