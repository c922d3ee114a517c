import { userInfo } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { MessageDto } from '#sdk';
import { isPassingWait } from '#wording';
import { clockTime, indented } from '../../words.js';
import { textIn, wholeNumber, type Session, type Verb } from '../helpers/verb.js';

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

export function noteSkipped({ out }: Session, skipped = 0): void {
  if (skipped) out.note(`${skipped} skipped. These are the newest.`);
}

const LOOKS_AT_WAITS = 10;
const BETWEEN_LOOKS_MS = 200;

/** Says what the message waits for. Routing and the agent's line get two seconds to take it first. */
async function noteWaits({ api, out }: Session, { channel, seq }: MessageDto): Promise<void> {
  const path = { name: channel };
  const look = async () => (await api.listMessageWaits({ path })).waits.filter((wait) => wait.seq >= seq);
  let waits = await look();
  for (let looks = 1; looks < LOOKS_AT_WAITS && waits.some(isPassingWait); looks++) {
    await sleep(BETWEEN_LOOKS_MS);
    waits = await look();
  }
  for (const { text } of waits) out.note(text);
}

async function send(session: Session, name: string, words: string[]): Promise<void> {
  const body = { body: await textIn(words.join(' ')) };
  const sent = await session.api.sendMessage({ path: { name }, body });
  session.out.result(sent, () => describeSent(sent.message));
  // The message is sent, so a failure here must not make a script send it again.
  await noteWaits(session, sent.message).catch(() => undefined);
}

async function listen(session: Session, name: string, { reader = userInfo().username, after, follow }: ListenOptions) {
  const { api, out } = session;
  const print = (message: MessageDto) => out.entry(message, () => describeMessage(message));
  if (!follow) {
    const { messages, skipped } = await api.listMessages({ path: { name }, query: { reader, after } });
    noteSkipped(session, skipped);
    return messages.forEach(print);
  }

  // The place is saved only after printing, so a listener that is killed may repeat a message but misses none.
  let saving: Promise<unknown> = Promise.resolve();
  let printed = 0;
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
  let isFirst = true;
  const events = session.listen(name, { reader, after, savedBy: 'client', signal: stop.signal });
  for await (const { type, channel, skipped, message, position } of events) {
    if (type === 'ready' && isFirst) out.note(`Listening to ${channel} as ${reader}.`);
    isFirst = false;
    noteSkipped(session, skipped);
    if (!message) continue;
    print(message);
    printed = position;
    const save = () =>
      printed === position ? api.saveReaderPlace({ path: { name }, body: { reader, position } }) : undefined;
    saving = saving.then(save).catch(() => undefined);
  }
  await saving;
}

async function list({ api, out, commandLine }: Session): Promise<void> {
  const answer = await api.listChannels();
  out.result(answer, () => [
    out.table(answer.channels, [
      ['channel', (channel) => channel.name],
      ['messages', (channel) => channel.lastSeq],
      ['latest', (channel) => channel.lastMessageAt && out.ago(channel.lastMessageAt)],
      ['listening', (channel) => channel.listeners.join(', '), 'clip'],
    ]) || `No channels yet. Make a room with: ${commandLine('send general hello')}`,
  ]);
}

export function channelVerbs(program: Verb): void {
  program.apiVerb('send <channel> <text...>', "send a message to an agent's channel or a room; - is stdin", send);
  program
    .apiVerb('listen <channel>', 'print what you missed in a channel, and then each new message', listen)
    .option('--reader <name>', 'the name under which your place is remembered (default: your login)')
    .option('--after <seq>', 'begin after this message instead; 0 for the newest 50', wholeNumber(0, 2 ** 50))
    .option('--no-follow', 'print what you missed, and return');
  program.apiVerb('channels', 'list the channels, and who is listening', list);
}
