import { warning } from '../entries.js';
import type { RunContext, TranscriptEntry } from '../executor.js';
import { partialSecretLength } from '../partial-secret.js';
import type { WireEvent } from './wire.js';

const FLUSH_MS = 500;
const ENTRY_CHARACTERS = 8000;

/** Writes a run's events to its transcript, joining text deltas into entries that a person can read. */
export class Transcriber {
  private text = '';
  private textCursor?: string;
  private timer?: NodeJS.Timeout;

  constructor(private readonly run: RunContext) {}

  add(event: WireEvent, cursor: string | undefined): void {
    if (event.event === 'message.delta') {
      this.text += event.delta ?? '';
      this.textCursor = cursor;
      if (this.text.length >= ENTRY_CHARACTERS) this.flushUnlessInSecret();
      else this.timer ??= setTimeout(() => this.flushUnlessInSecret(), FLUSH_MS);
      return;
    }
    const entry = toEntry(event);
    if (!entry) return;
    this.flush();
    this.run.log(entry, cursor);
  }

  /** Text left unwritten is past the stored cursor, so a stream that replays brings it again. */
  flushUnlessInSecret(): void {
    this.stopTimer();
    if (partialSecretLength(this.text, this.run.secrets) === 0) this.flush();
  }

  flush(): void {
    this.stopTimer();
    if (!this.text) return;
    this.run.log({ kind: 'agent_message', level: 'info', source: 'agent', message: this.text }, this.textCursor);
    this.text = '';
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
      return warning(`The agent asked a question, which cannot be answered from here: ${event.question ?? ''}`);
    case 'replay.truncated':
      return warning('Hermes no longer has some of the events, so the transcript has a gap here.');
    default:
      return undefined;
  }
}
