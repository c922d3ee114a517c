import { userInfo } from 'node:os';
import type { Command } from 'commander';
import type { MessageDto } from '#sdk';
import { clockTime, indented } from '../../words.js';
import { textIn } from '../helpers/card-options.js';
import { clientVerb, wholeNumber, withSession, type Session } from '../helpers/verb.js';

interface ListenOptions {
  reader?: string;
  after?: number;
  follow: boolean;
}

/** Every line but the first is indented, so that a message cannot pass for two. */
export function describeMessage({ createdAt, author, body }: MessageDto): string {
  const time = `${clockTime(createdAt)}  `;
  return time + indented(`${author}: ${body}`, ' '.repeat(time.length + 2)).trimStart();
}

export const describeSent = ({ channel, seq }: MessageDto) =>
  `Sent to ${channel}, as ${seq === 1 ? 'its first message' : `message ${seq}`}.`;

async function send(session: Session, name: string, words: string[]): Promise<void> {
  const body = { body: await textIn(words.join(' ')) };
  const sent = await session.api.sendMessage({ path: { name }, body });
  session.out.result(sent, () => describeSent(sent.message));
}

async function listen(session: Session, name: string, { reader = userInfo().username, after, follow }: ListenOptions) {
  const { api, out } = session;
  const tellSkipped = (skipped = 0) => skipped && out.note(`${skipped} skipped. These are the newest.`);
  const print = (message: MessageDto) => out.entry(message, () => describeMessage(message));
  if (!follow) {
    const { messages, skipped } = await api.listMessages({ path: { name }, query: { reader, after } });
    tellSkipped(skipped);
    return messages.forEach(print);
  }

  // The place is saved only after printing, so a listener that is killed may repeat a message but misses none.
  let saving: Promise<unknown> = Promise.resolve();
  let printed = 0;
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
  let isFirst = true;
  for await (const { type, channel, skipped, message, position } of session.listen(name, {
    reader,
    after,
    savedBy: 'client',
    signal: stop.signal,
  })) {
    if (type === 'ready' && isFirst) out.note(`Listening to ${channel} as ${reader}.`);
    isFirst = false;
    tellSkipped(skipped);
    if (!message) continue;
    print(message);
    printed = position;
    const save = () =>
      printed === position ? api.saveReaderPlace({ path: { name }, body: { reader, position } }) : undefined;
    saving = saving.then(save).catch(() => undefined);
  }
  await saving;
}

async function list({ api, out, spell }: Session): Promise<void> {
  const answer = await api.listChannels();
  out.result(
    answer,
    () =>
      out.table(answer.channels, [
        ['channel', (channel) => channel.name],
        ['messages', (channel) => channel.lastSeq],
        ['latest', (channel) => channel.lastMessageAt && out.ago(channel.lastMessageAt)],
        ['listening', (channel) => channel.listeners.join(', '), 'clip'],
      ]) || `No channels yet. Make a room with: ${spell('send general hello')}`,
  );
}

export function channelVerbs(program: Command): void {
  clientVerb(program, 'send <channel> <text...>', "send a message to an agent's channel or a room; - is stdin").action(
    withSession((session, name: string, words: string[]) => send(session, name, words)),
  );
  clientVerb(program, 'listen <channel>', 'print what you missed in a channel, and then each new message')
    .option('--reader <name>', 'the name under which your place is remembered (default: your login)')
    .option('--after <seq>', 'begin after this message instead; 0 for the newest 50', wholeNumber(0, 2 ** 50))
    .option('--no-follow', 'print what you missed, and return')
    .action(withSession(listen));
  clientVerb(program, 'channels', 'list the channels, and who is listening').action(withSession(list));
}
