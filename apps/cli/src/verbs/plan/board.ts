import { columnCount } from '#wording';
import { wholeNumber, type Session, type Verb } from '../helpers/verb.js';
import { cardsTable } from './card-text.js';

async function show(session: Session, { label, agent, limit }: { label?: string; agent?: string; limit: number }) {
  const { api, out, commandLine } = session;
  const board = await api.getBoard({ query: { label, agent, limit } });
  const { columns, projectId } = board;
  const longer = columns.find(({ nextCursor }) => nextCursor);
  out.result(board, () => [
    columns
      .map(({ name, count }) => `${name} ${columnCount(count, name === 'review' ? board : undefined)}`)
      .join(' · '),
    cardsTable(
      session,
      columns.flatMap(({ cards }) => cards),
    ) || `No cards here. Add one with: ${commandLine('card add TITLE --agent NAME')}`,
    longer &&
      `These are the latest ${limit} of each column. See more with: ${commandLine(`card list --column ${longer.name}`)}`,
    projectId !== 'board' && `Routes know the board as the project "${projectId}".`,
  ]);
}

async function limitReview({ api, out }: Session, reviewLimit: number | 'off'): Promise<void> {
  const saved = await api.saveBoard({ body: { reviewLimit: reviewLimit === 'off' ? null : reviewLimit } });
  out.result(saved, () =>
    saved.reviewLimit
      ? `No card starts while review, with the cards being worked on, holds ${saved.reviewLimit}.`
      : 'Review has no limit.',
  );
}

export function boardVerbs(program: Verb): void {
  const board = program.group('board', 'show the board; limit the cards in review');
  board
    .apiVerb('show', 'show the four columns (the default)', show, true)
    .option('--label <name>', 'only cards with this label')
    .option('--agent <profile>', "only this agent's cards")
    .option('--limit <count>', 'how many of each column, up to 200', wholeNumber(1, 200), 10);
  board
    .apiVerb('review-limit', 'hold new work while this many cards await people', limitReview)
    .argument('<count>', 'a number, or off', (typed) =>
      typed.toLowerCase() === 'off' ? 'off' : wholeNumber(1, 100_000)(typed),
    );
}
