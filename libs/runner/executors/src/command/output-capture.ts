import type { Readable } from 'node:stream';
import { maskSecrets, maskSoFar } from '#rules';
import type { RunContext, TranscriptEntry } from '../executor.js';
import { TextTail } from '../text-tail.js';

const FLUSH_MS = 200;
const ENTRY_CHARACTERS = 64 * 1024;

/** The server keeps this much of a transcript's start, and of its end. In between, a flood is thinned to that much a flush. */
const WHOLE_CHARACTERS = 5 * 1024 * 1024;
const FLOOD_FLUSH_MS = 5000;

/** Streams one of a child's pipes to the transcript and keeps its end, in bounded memory. */
export class OutputCapture {
  private readonly kept: TextTail;
  private readonly unlogged = new TextTail(WHOLE_CHARACTERS);
  private unloggedLength = 0;
  private totalLength = 0;
  private withheld = '';
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly pipe: Readable,
    private readonly run: RunContext,
    private readonly entry: Omit<TranscriptEntry, 'message'>,
    keptCharacters: number,
  ) {
    this.kept = new TextTail(keptCharacters);
    pipe.setEncoding('utf8');
    pipe.on('data', (chunk: string) => this.receive(chunk));
    pipe.on('error', () => undefined);
  }

  /** Stops reading and returns the end of what was read. */
  finish(): string {
    this.pipe.destroy();
    this.accept(maskSecrets(this.withheld, this.run.secrets));
    this.flush();
    return this.kept.take();
  }

  /** Masks before anything is cut or split, since half a secret is no longer recognisable. */
  private receive(chunk: string): void {
    const { ready, withheld } = maskSoFar(this.withheld + chunk, this.run.secrets);
    this.withheld = withheld;
    this.accept(ready);
  }

  private accept(text: string): void {
    this.kept.push(text);
    this.unlogged.push(text);
    this.unloggedLength += text.length;
    this.totalLength += text.length;
    const isFlood = this.totalLength > WHOLE_CHARACTERS;
    if (this.unloggedLength >= ENTRY_CHARACTERS && !isFlood) this.flush();
    else this.timer ??= setTimeout(() => this.flush(), isFlood ? FLOOD_FLUSH_MS : FLUSH_MS);
  }

  private flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.unloggedLength = 0;
    const message = this.unlogged.take();
    if (message) this.run.log({ ...this.entry, message });
  }
}
