import type { Run } from '#domain/runs';
import { answerIn, cardRef, failedGateOutputs, HOW_TO_ASK, plainLabels, truncate } from '#rules';
import { wasSentBack, type Card, type CardComment } from '../card/card.js';

const ROOM_FOR_COMMENTS = 60_000;
const LONGEST_PARENT_RESULT = 2000;
const LONGEST_RESULT = 20_000;

const HEADINGS: Record<CardComment['kind'], string> = {
  comment: 'A comment from',
  feedback: 'Sent back by',
  result: 'An earlier result from',
  failure: 'An earlier failure of',
  question: 'A question from',
};

/** The latest comments that fit, oldest first. */
function conversationOf({ comments }: Card): string[] {
  const shown: string[] = [];
  let room = ROOM_FOR_COMMENTS;
  for (const { kind, author, body } of comments.toReversed()) {
    room -= body.length;
    if (room < 0 && shown.length) return ['(Earlier comments are left out.)', ...shown];
    shown.unshift(`### ${HEADINGS[kind]} ${author}\n\n${body}`);
  }
  return shown;
}

function outcomeOf({ number, title, comments }: Card): string {
  const result = comments.findLast(({ kind }) => kind === 'result');
  return `### ${cardRef(number)}: ${title}${result ? `\n\n${truncate(result.body, LONGEST_PARENT_RESULT)}` : ''}`;
}

/** The prompt holds the whole card, since no round relies on the agent remembering the last. */
export function promptFor(card: Card, parents: Card[]): string {
  const labels = plainLabels(card.labels);
  return [
    `# ${card.title}`,
    card.body.trim(),
    labels.length && `Labels: ${labels.join(', ')}`,
    ...(parents.length ? ['## Done before this card', ...parents.map(outcomeOf)] : []),
    ...(card.comments.length ? ['## The card so far', ...conversationOf(card)] : []),
    '---',
    wasSentBack(card) && 'The card was sent back. Do it again, acting on that feedback.',
    `This is card ${cardRef(card.number)}. Your answer is posted on it, for a person to review. ${HOW_TO_ASK}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** What a run leaves on its card. */
export function commentOn({ id, status, output, error, findings, question }: Run): string | null {
  if (status === 'canceled') return null;
  if (status === 'failed')
    return [error?.trim() || 'No reason was given.', ...failedGateOutputs(findings?.gates ?? [])].join('\n\n');
  return answerIn({ id, output, question }, LONGEST_RESULT) || 'The run finished without an answer.';
}
