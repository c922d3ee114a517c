import { cardList } from '../helpers/card-options.js';
import { describeReceipt } from '../helpers/receipt-text.js';
import { waitForRequest } from '../helpers/request-wait.js';
import type { Session, Verb } from '../helpers/verb.js';

interface IntegrateOptions {
  name?: string;
  repository?: string;
  push?: boolean;
  wait: boolean;
}

async function integrate(session: Session, cards: number[], { name, repository, push, wait }: IntegrateOptions) {
  const asked = await session.api.integrateCards({ body: { cards, name, repository, push } });
  const plan = `Merging the lanes of card(s) ${asked.cards.join(', ')}, as request ${asked.requestId}.`;
  if (!wait) return session.out.result(asked, () => plan);
  session.out.note(plan);
  return waitForRequest(session, asked.requestId, ({ receipt, id }) => describeReceipt(session, receipt, id));
}

export function integrateVerb(program: Verb): void {
  program
    .apiVerb('integrate', 'merge verified lanes into an integration branch, with the gates after each', integrate)
    .argument('[cards...]', 'with their ancestors; by default every verified card in review or done', cardList, [])
    .option('--name <name>', "the branch is parallax/integration/NAME; the base branch's name by default")
    .option('--repository <name>', 'only lanes in this repository')
    .option('--push', 'push the branch afterwards')
    .option('--no-wait', "print the request's id and return at once");
}
