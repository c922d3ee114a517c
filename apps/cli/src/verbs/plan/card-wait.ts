import { setTimeout as sleep } from 'node:timers/promises';
import type { CardDetailDto } from '#sdk';
import { progressReporter } from '../helpers/run-question.js';
import type { Session } from '../helpers/verb.js';
import { cardStatusText } from './card-text.js';

const POLL_MS = 250;

const roundsEnded = ({ history }: CardDetailDto) => history.filter(({ type }) => type === 'card.finished').length;

/** Follows the card until a round ends after those of `before`, and prints the result. Exits 1 unless that completed. */
export async function waitForRound(session: Session, id: string, before: CardDetailDto | undefined): Promise<void> {
  const { api, out, commandLine } = session;
  session.onInterrupt('waiting', () => `Look again with: ${commandLine(`card show ${id}`)}`);
  const reportProgress = progressReporter(session);
  for (let told = '', wasAtRest = false; ; await sleep(POLL_MS)) {
    const { card } = await session.retrying(() => api.getCard({ path: { id } }));
    const hasEnded = roundsEnded(card) > (before ? roundsEnded(before) : 0) && !!card.lastResult;
    const isAtRest = card.activity === 'idle' || card.activity === 'stopped';
    if (hasEnded && (isAtRest || card.lastResult !== 'canceled')) return report(session, card);
    // The card must be at rest in two polls in a row, since a route takes a moment to see a card.
    if (isAtRest && wasAtRest) {
      out.fail(`${cardStatusText(card)} No run is coming.`);
      return out.result({ card }, () => '');
    }
    wasAtRest = isAtRest;
    const standing = cardStatusText(card);
    if (standing !== told && !isAtRest) out.note((told = standing));
    const { runId } = card;
    if (runId) reportProgress((await session.retrying(() => api.getRun({ path: { id: runId } }))).run);
  }
}

function report({ out }: Session, card: CardDetailDto): void {
  const said = (kind: string) => card.comments.findLast((comment) => comment.kind === kind)?.body ?? '';
  if (card.lastResult === 'failed') out.fail(`The run failed: ${said('failure')}`);
  if (card.lastResult === 'canceled') out.fail('The run was canceled.');
  out.result({ card }, () => (card.lastResult === 'completed' ? said('result') : ''));
  out.note(`Card ${card.number} is in ${card.column}.`);
}
