import { setTimeout as sleep } from 'node:timers/promises';
import type { CardDetailDto } from '#sdk';
import { progressTeller } from '../helpers/run-progress.js';
import type { Session } from '../helpers/verb.js';
import { whereItStands } from './card-text.js';

const POLL_MS = 250;

const roundsEnded = ({ history }: CardDetailDto) => history.filter(({ type }) => type === 'card.finished').length;

/** Follows the card until a round ends after those of `before`, and prints the result. Exits 1 unless that completed. */
export async function waitForRound(session: Session, id: string, before: CardDetailDto | undefined): Promise<void> {
  const { api, out, spell } = session;
  process.once('SIGINT', () => {
    out.note(`\nNo longer waiting, but the work goes on. Look again with: ${spell(`card show ${id}`)}`);
    process.exit(130);
  });
  const tellProgress = progressTeller(session);
  for (let told = '', wasAtRest = false; ; await sleep(POLL_MS)) {
    const { card } = await session.patiently(() => api.getCard({ path: { id } }));
    const hasEnded = roundsEnded(card) > (before ? roundsEnded(before) : 0) && !!card.lastResult;
    const isAtRest = card.activity === 'idle' || card.activity === 'stopped';
    if (hasEnded && (isAtRest || card.lastResult !== 'canceled')) return report(session, card);
    // Asked twice, since a route takes a moment to see a card.
    if (isAtRest && wasAtRest) {
      out.fail(`${whereItStands(card)} No run is coming.`);
      return out.result({ card }, () => '');
    }
    wasAtRest = isAtRest;
    const standing = whereItStands(card);
    if (standing !== told && !isAtRest) out.note((told = standing));
    const { runId } = card;
    if (runId) tellProgress((await session.patiently(() => api.getRun({ path: { id: runId } }))).run);
  }
}

function report({ out }: Session, card: CardDetailDto): void {
  const said = (kind: string) => card.comments.findLast((comment) => comment.kind === kind)?.body ?? '';
  if (card.lastResult === 'failed') out.fail(`The run failed: ${said('failure')}`);
  if (card.lastResult === 'canceled') out.fail('The run was canceled.');
  out.result({ card }, () => (card.lastResult === 'completed' ? said('result') : ''));
  out.note(`Card ${card.number} is in ${card.column}.`);
}
