import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { maskSecrets, secretsInVariables, titleFrom } from '#rules';
import type { AgentCardDto, OneAgentCardDto } from '#sdk';
import { fullNameOf } from '../audit/live-view.js';
import type { CardOptions } from '../verbs/helpers/card-options.js';
import { termsIn } from '../verbs/helpers/terms-options.js';
import { textIn, type Session } from '../verbs/helpers/verb.js';
import { describeMessage, describeSent, noteSkipped } from '../verbs/talk/channels.js';
import { indented, yesOrNo } from '../words.js';

/** A run's key cannot open a stream, so these verbs wait by polling. */
const POLL_MS = 1000;

type Act = (session: Session, command: Command) => Promise<void>;

/** A server on another machine does not know the secrets in this agent's `env`, so they are masked before they leave. */
const masked = (text: string) => maskSecrets(text, secretsInVariables(process.env));
const outgoing = async (typed: string) => masked(await textIn(typed));

const cardStatusText = ({ number, column, assignee, reason }: AgentCardDto) =>
  `Card ${number} is in ${column}, assigned to ${assignee ?? 'nobody'}${reason ? `: ${reason}` : ''}.`;

const printCard = ({ out }: Session, answer: OneAgentCardDto) => out.result(answer, () => cardStatusText(answer.card));

const send: Act = async ({ api, out }, { args: [channel, ...words] }) => {
  const sent = await api.agentPostMessage({ body: { channel, body: await outgoing(words.join(' ')) } });
  out.result(sent, () => describeSent(sent.message));
};

const listen: Act = async (session, command) => {
  const { api, out } = session;
  const [channel] = command.args;
  const options = command.opts<{ after?: number; follow: boolean }>();
  for (let { after } = options; ; await sleep(POLL_MS)) {
    const read = () => api.agentReadMessages({ body: { channel, after } });
    const { messages, skipped } = await (options.follow ? session.retrying(read) : read());
    noteSkipped(session, skipped);
    for (const message of messages) out.entry(message, () => describeMessage(message));
    if (!options.follow) return;
    after = messages.at(-1)?.seq ?? after;
  }
};

const listAgents: Act = async ({ api, out }, { args: [wanted] }) => {
  const agents = (await api.agentWhoAmI()).agents.filter(({ profile }) => !wanted || profile === wanted);
  if (wanted && !agents.length) throw new Error(`There is no other agent "${wanted}" that takes cards.`);
  const table = () =>
    out.table(agents, [
      ['agent', (agent) => agent.profile],
      ['online', (agent) => yesOrNo(agent.isOnline)],
      ['role', (agent) => agent.role, 'clip'],
    ]);
  out.result({ agents }, () => table() || 'No other agent takes cards.');
};

/** Waits until the card's assignee is done with it, and prints the answer, which is the card's last comment. */
async function waitForAnswer(session: Session, opened: AgentCardDto): Promise<void> {
  const { api, out } = session;
  let card = opened;
  let said = '';
  while (card.column === 'todo' || card.column === 'doing') {
    if (said !== cardStatusText(card)) out.note((said = cardStatusText(card)));
    await sleep(POLL_MS);
    ({ card } = await session.retrying(() => api.agentReadCard({ path: { id: String(opened.number) } })));
  }
  if (card.lastResult !== 'completed') out.fail(`The run of card ${card.number} did not complete.`);
  out.result({ card }, () => card.comments.at(-1)?.body ?? '');
}

async function openCard(session: Session, title: string, options: CardOptions & { wait?: boolean }): Promise<void> {
  const { agent: assignee, parent: parents, reviewer, body, wait } = options;
  if (wait && !assignee) throw new Error('--wait needs somebody to wait for. Give --agent.');
  if (wait && assignee === process.env.PARALLAX_AGENT)
    throw new Error('A run cannot wait for its own agent, which may not be free until the run has ended.');
  const answer = await session.api.agentOpenCard({
    body: {
      title: masked(title),
      body: body && masked(body),
      assignee,
      parents,
      reviewer,
      verify: termsIn(options)?.verify,
    },
  });
  return wait ? waitForAnswer(session, answer.card) : printCard(session, answer);
}

const addCard: Act = async (session, command) => {
  const options = command.opts<CardOptions>();
  await openCard(session, command.args[0]!, { ...options, body: options.body && (await textIn(options.body)) });
};

const spawn: Act = async (session, command) => {
  const [agent = '', ...words] = command.args;
  const task = await outgoing(words.join(' '));
  const {
    title = titleFrom(task),
    follow,
    ...terms
  } = command.opts<CardOptions & { title?: string; follow: boolean }>();
  const body = task.trim() === title ? undefined : task;
  await openCard(session, title, { ...terms, agent: agent.replace(/^@/, ''), body, wait: follow });
};

const showCard: Act = async ({ api, out }, { args: [id = ''] }) => {
  const { card } = await api.agentReadCard({ path: { id } });
  out.result({ card }, () => [
    out.fields({
      Card: `${card.number} ${card.url}`,
      Title: card.title,
      Column: card.column,
      Assignee: card.assignee ?? 'nobody',
      Now: card.reason,
      'Waits for': card.parents.join(', '),
      Blocks: card.children.join(', '),
      Checks: card.verify.join(', '),
      Reviewer: card.reviewer,
    }),
    indented(card.body),
    ...card.comments.map(({ author, body }) => `${author}:\n${indented(body)}`),
  ]);
};

const comment: Act = async ({ api, out }, { args: [id = '', text = ''] }) => {
  const answer = await api.agentCommentOnCard({ path: { id }, body: { body: await outgoing(text) } });
  out.result(answer, () => `Commented on card ${answer.card.number}.`);
};

const moveCard: Act = async (session, { processedArgs }) => {
  const [id, column] = processedArgs as [string, AgentCardDto['column']];
  printCard(session, await session.api.agentMoveCard({ path: { id }, body: { column } }));
};

/** The verbs that the agent endpoints can carry out, each with the flags that those can honour. */
const AGENT_VERBS: Record<string, { act: Act; flags?: string[] }> = {
  send: { act: send },
  listen: { act: listen, flags: ['--after', '--no-follow'] },
  agents: { act: listAgents },
  spawn: { act: spawn, flags: ['--title', '--no-follow', '--verify', '--reviewer'] },
  'card add': { act: addCard, flags: ['--agent', '--body', '--parent', '--verify', '--reviewer', '--wait'] },
  'card show': { act: showCard },
  'card comment': { act: comment },
  'card move': { act: moveCard },
};

/** Finds what the verb does inside a run. Throws if a run may not use the verb or one of its flags. */
export function agentVerbFor(command: Command): Act {
  const verb = fullNameOf(command);
  const known = AGENT_VERBS[verb];
  if (!known) {
    throw new Error(
      `"${verb}" is refused inside a run: it needs a person's key, and here the CLI acts as the run, never as a saved login.\n` +
        `A run may use: ${Object.keys(AGENT_VERBS).join(', ')}.`,
    );
  }
  const allowed = ['--json', ...(known.flags ?? [])];
  const refused = command.options.find(
    (option) => command.getOptionValueSource(option.attributeName()) === 'cli' && !allowed.includes(option.long ?? ''),
  );
  if (refused)
    throw new Error(`${refused.long} is refused inside a run, where "${verb}" takes only ${allowed.join(', ')}.`);
  return known.act;
}
