import { partialSecretLength } from '#rules';
import type { RunContext, TranscriptEntry } from '../executor.js';
import { notice, warning } from '../run-helpers.js';
import { missedEntries } from './missed-entries.js';
import { emptyTally, lengthWithoutBlanks, placeAt, withoutBlanks, type TranscriptPlace } from './transcript-place.js';
import type { WireEvent, WireMessage } from './wire.js';

const FLUSH_MS = 500;
const ENTRY_CHARACTERS = 8000;
const REMEMBERED_CHARACTERS = 200_000;

/** Writes a run's events to its transcript, joining text deltas into entries that a person can read. */
export class Transcriber {
  private text = '';
  private textEventId?: string;
  /** What the agent has said since its last tool call, without blanks. Hermes sends its start again as reasoning. */
  private lastSaid = '';
  private readonly place: TranscriptPlace;
  private timer?: NodeJS.Timeout;

  constructor(private readonly run: RunContext) {
    this.place = placeAt(run.cursor);
  }

  /** The id of the last event in the transcript. */
  get eventId(): string | undefined {
    return this.place.eventId;
  }

  add(event: WireEvent, eventId: string | undefined): void {
    if (event.event === 'message.delta') {
      this.text += event.delta ?? '';
      this.remember(event.delta);
      this.textEventId = eventId;
      if (this.text.length >= ENTRY_CHARACTERS) this.flushUnlessInSecret();
      else this.timer ??= setTimeout(() => this.flushUnlessInSecret(), FLUSH_MS);
      return;
    }
    if (event.event === 'message.interim') this.remember(event.text);
    if (event.event === 'tool.completed') this.lastSaid = '';
    const entry = toEntry(event);
    if (!entry || (entry.kind === 'reasoning' && this.lastSaid.includes(withoutBlanks(entry.message)))) return;
    this.flush();
    this.count(event.event);
    this.write(entry, eventId);
  }

  /** Once the run is over: adds what the stream did not bring, from the session's messages. */
  async finish(didStreamEnd: boolean, readMessages: () => Promise<WireMessage[] | undefined>): Promise<void> {
    this.flush();
    const { before, after, isFilled } = this.place;
    if (isFilled || (didStreamEnd && !after)) return;
    const messages = await readMessages();
    this.place.isFilled = true;
    if (!messages) return this.write(warning("Some of Hermes' events were lost, so the transcript is incomplete."));

    // What came between two gaps cannot be lined up with the session.
    const missed = missedEntries(messages, { before, after: didStreamEnd ? after : undefined }, this.run.secrets);
    if (missed.length) this.write(notice("Some of Hermes' events were lost. What follows is from its session."));
    for (const entry of missed) this.write(entry);
  }

  /** For a stream that stayed open to the end, but may have stopped telling of tools. */
  async addUnheardToolCalls(readMessages: () => Promise<WireMessage[] | undefined>): Promise<void> {
    const { before, isFilled } = this.place;
    if (isFilled) return;
    const messages = await readMessages();
    this.place.isFilled = true;
    if (!messages)
      return this.write(warning('This Hermes may have left out the tool calls after the first five minutes.'));
    const missed = missedEntries(messages, { before }, this.run.secrets).filter(({ kind }) => kind === 'command');
    if (missed.length) this.write(notice('Hermes did not tell of these tool calls. They are from its session.'));
    for (const entry of missed) this.write(entry);
  }

  /** Text left unwritten is past the stored cursor, so a stream that replays brings it again. */
  flushUnlessInSecret(): void {
    this.stopTimer();
    if (partialSecretLength(this.text, this.run.secrets) === 0) this.flush();
  }

  flush(): void {
    this.stopTimer();
    if (!this.text) return;
    this.write({ kind: 'agent_message', level: 'info', source: 'agent', message: this.text }, this.textEventId);
    this.text = '';
  }

  private remember(text = ''): void {
    if (this.lastSaid.length < REMEMBERED_CHARACTERS) this.lastSaid += withoutBlanks(text);
  }

  private count(event: string): void {
    const { place } = this;
    const tally = place.after ?? place.before;
    if (event === 'replay.truncated') place.after = emptyTally();
    if (event === 'tool.started') tally.toolsStarted++;
    if (event === 'tool.completed') tally.toolsDone++;
    if (event === 'tool.completed' && !place.after) tally.said = 0;
  }

  private write(entry: TranscriptEntry, eventId = this.place.eventId): void {
    const { place } = this;
    if (entry.kind === 'agent_message' && !place.after?.toolsDone) {
      (place.after ?? place.before).said += lengthWithoutBlanks(entry.message);
    }
    place.eventId = eventId;
    this.run.log(entry, JSON.stringify(place));
  }

  private stopTimer(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }
}

function toEntry(event: WireEvent): TranscriptEntry | undefined {
  const agent = { level: 'info', source: 'agent' } as const;
  const hermes = { kind: 'lifecycle', level: 'info', source: 'hermes' } as const;
  const tool = { ...agent, kind: 'command', title: event.tool, groupId: event.tool_call_id } as const;
  const subagent = { ...agent, kind: 'subagent', groupId: event.subagent_id } as const;
  switch (event.event) {
    case 'message.interim':
      return event.text && !event.already_streamed
        ? { ...agent, kind: 'agent_message', message: event.text }
        : undefined;
    case 'reasoning.available':
      return event.text ? { ...agent, kind: 'reasoning', message: event.text } : undefined;
    case 'tool.started':
      return { ...tool, message: event.preview || 'Started.' };
    case 'tool.completed':
      return event.error
        ? { ...tool, level: 'warning', message: event.preview || 'Failed.' }
        : { ...tool, message: event.preview || 'Done.' };
    case 'subagent.start':
      return { ...subagent, title: 'Subagent started', message: event.goal || event.preview || 'Started.' };
    case 'subagent.complete':
      return { ...subagent, title: 'Subagent finished', message: event.summary || event.preview || 'Done.' };
    case 'approval.request':
      return { ...hermes, title: 'Approval needed', message: event.command || event.description || 'No details.' };
    case 'clarify.request':
      return { ...hermes, title: 'Question', message: event.question || 'No details.' };
    case 'replay.truncated':
      return warning('Hermes no longer has some of the events, so the transcript has a gap here until the run ends.');
    default:
      return undefined;
  }
}
