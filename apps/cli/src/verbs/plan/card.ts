import { setTimeout as sleep } from 'node:timers/promises';
import type { CardDetailDto, CardDto, OneCardDto } from '#sdk';
import { blockedByArchiving } from '#wording';
import { limitHint } from '../../words.js';
import {
  assigneeIn,
  cardList,
  columnNamed,
  labelList,
  scheduleIn,
  withAssignee,
  withCardFields,
  type CardOptions,
} from '../helpers/card-options.js';
import { progressReporter, reportQuestion } from '../helpers/run-question.js';
import { termsIn } from '../helpers/terms-options.js';
import { textIn, type Session, type Verb } from '../helpers/verb.js';
import { cardsTable, cardStatusText, describeCard } from './card-text.js';

const POLL_MS = 250;

const roundsEnded = ({ history }: CardDetailDto) => history.filter(({ type }) => type === 'card.finished').length;

/** Follows the card until a round ends after those of `before`, and prints the result. Exits 1 unless that completed. */
async function waitForRound(session: Session, id: string, before: CardDetailDto | undefined): Promise<void> {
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

function report(session: Session, card: CardDetailDto): void {
  const { out } = session;
  const said = (kind: string) => card.comments.findLast((comment) => comment.kind === kind)?.body ?? '';
  if (card.lastResult === 'failed') out.fail(`The run failed: ${said('failure')}`);
  if (card.lastResult === 'canceled') out.fail('The run was canceled.');
  if (card.lastResult === 'asked' && card.lastRunId) reportQuestion(session, card.lastRunId, said('question'));
  out.result({ card }, () => (card.lastResult === 'completed' ? said('result') : ''));
  out.note(`Card ${card.number} is in ${card.column}.`);
}

type Column = CardDto['column'];

interface EditOptions extends CardOptions {
  title?: string;
  removeLabel?: string[];
  removeParent?: number[];
  schedule: boolean;
}

interface ListOptions {
  column?: Column;
  label?: string;
  agent?: string;
  search?: string;
  archived?: boolean;
  limit: number;
}

const WAIT = "wait for the run, and print the agent's answer";

const printCard = ({ out }: Session, answer: OneCardDto) => out.result(answer, () => cardStatusText(answer.card));

async function add(session: Session, title: string, options: CardOptions & { column?: Column; wait?: boolean }) {
  const { column, label: labels, parent: parents, timeout: timeoutSeconds, wait } = options;
  const [assignee, standing] = [assigneeIn(options), scheduleIn(options)];
  if (wait && !assignee) throw new Error('--wait needs somebody to wait for. Give --agent or --runner.');
  const body = options.body && (await textIn(options.body));
  const answer = await session.api.createCard({
    body: { title, body, column, labels, parents, assignee, standing, timeoutSeconds, execution: termsIn(options) },
  });
  return wait ? waitForRound(session, String(answer.card.number), undefined) : printCard(session, answer);
}

async function list(session: Session, { column, label, agent, search, limit, archived }: ListOptions): Promise<void> {
  const page = await session.api.listCards({
    query: { column, label, agent, search, limit, archived: archived ? 'true' : undefined },
  });
  session.out.result(page, () => [
    cardsTable(session, page.cards) ||
      `No cards here. Add one with: ${session.commandLine('card add TITLE --agent NAME')}`,
    page.nextCursor && limitHint(limit),
  ]);
}

async function show(session: Session, id: string, { history = false }: { history?: boolean }): Promise<void> {
  const answer = await session.api.getCard({ path: { id } });
  session.out.result(answer, () => describeCard(session, answer.card, history));
}

async function edit(session: Session, id: string, options: EditOptions): Promise<void> {
  const standing = scheduleIn(options);
  if (standing && !options.schedule) throw new Error('Give --every or --no-schedule, not both.');
  // The API replaces the terms whole, so a change of them starts from the stored ones.
  const read = termsIn(options) && (await session.api.getCard({ path: { id } })).card;
  const body = {
    title: options.title,
    body: options.body && (await textIn(options.body)),
    timeoutSeconds: options.timeout,
    addLabels: options.label,
    removeLabels: options.removeLabel,
    addParents: options.parent,
    removeParents: options.removeParent,
    assignee: assigneeIn(options),
    standing: options.schedule ? standing : null,
    execution: read && termsIn(options, read.execution),
  };
  if (Object.values(body).every((value) => value === undefined)) throw new Error('Say what to change. See --help.');
  printCard(session, await session.api.editCard({ path: { id }, query: { version: read?.version }, body }));
}

async function assign(session: Session, id: string, options: CardOptions): Promise<void> {
  const assignee = assigneeIn(options);
  if (assignee === undefined) throw new Error('Give one of --agent, --runner and --nobody.');
  printCard(session, await session.api.editCard({ path: { id }, body: { assignee } }));
}

async function move(session: Session, id: string, column: Column, { override }: { override?: string }): Promise<void> {
  printCard(session, await session.api.moveCard({ path: { id }, body: { column, overrideReason: override } }));
}

async function comment({ api, out }: Session, id: string, text: string): Promise<void> {
  const answer = await api.commentOnCard({ path: { id }, body: { body: await textIn(text) } });
  out.result(answer, () => `Commented on card ${answer.card.number}.`);
}

async function sendBack(session: Session, id: string, text: string, { wait }: { wait?: boolean }): Promise<void> {
  const before = wait ? (await session.api.getCard({ path: { id } })).card : undefined;
  const answer = await session.api.sendCardBack({ path: { id }, body: { body: await textIn(text) } });
  return wait ? waitForRound(session, id, before) : printCard(session, answer);
}

async function archive({ api, out }: Session, id: string): Promise<void> {
  const answer = await api.archiveCard({ path: { id } });
  out.result(answer, () => [cardStatusText(answer.card), blockedByArchiving(answer.card)]);
}

export function cardVerbs(program: Verb): void {
  const card = program.group('card', 'add a card to the board; show, move or send back one');
  card
    .apiVerb('list', 'list cards (the default)', list, true)
    .option('--column <name>', 'only this column', columnNamed)
    .option('--label <name>', 'only those with this label')
    .option('--agent <profile>', "only this agent's")
    .option('--search <text>', 'only those with this in their title')
    .option('--archived', 'the archived ones instead')
    .limitOption(50);
  withCardFields(card.apiVerb('add <title>', 'open a card; its assignee starts as soon as it is free', add))
    .option('--column <name>', 'where it begins, if not in todo', columnNamed)
    .option('--wait', WAIT);
  card
    .apiVerb('show <card>', 'show a card with its comments', show)
    .option('--history', 'and all that has happened to it');
  withCardFields(card.apiVerb('edit <card>', 'change a card', edit).option('--title <text>', 'a new title'))
    .option('--remove-label <names>', 'take these labels off', labelList)
    .option('--remove-parent <cards>', 'stop waiting for these cards', cardList)
    .option('--no-verify', 'take its checks off')
    .option('--no-schedule', 'make it an ordinary card again');
  withAssignee(card.apiVerb('assign <card>', 'give a card to an agent, a runner or nobody', assign));
  card
    .apiVerb('move <card>', 'move a card', move)
    .argument('<column>', 'todo, doing, review or done', columnNamed)
    .option('--override <reason>', 'call it done although its checks have not passed');
  card.apiVerb('comment <card> <text>', 'comment on a card; - is stdin', comment);
  card
    .apiVerb('send-back <card> <feedback>', 'ask for another round, with feedback; - is stdin', sendBack)
    .option('--wait', WAIT);
  card.apiVerb('archive <card>', 'take a card off the board, and stop its work', archive);
  card.apiVerb('restore <card>', 'put an archived card back', async (session, id: string) =>
    printCard(session, await session.api.restoreCard({ path: { id } })),
  );
}
