import { messageOf, truncate } from '#rules';
import { followChannel, followRun, type MessageDto, type Parallax, type RunDto, type RunEventDto } from '#sdk';
import { continuesMessage } from '#wording';
import { clockTime } from '../words.js';
import type { Passage, Style } from './text.js';

const MOST_KEPT = 500;
const HISTORY_LIMIT = 200;
const LONGEST_ENTRY = 8000;

const AUTHORS: Record<MessageDto['kind'], Style> = { person: 'bold', agent: 'cyan', notice: 'yellow' };
const LEVELS: Record<RunEventDto['level'], Style> = { info: 'cyan', warning: 'yellow', error: 'red' };

const stamp = (time: string) => [`${clockTime(time)} `, 'dim'] as const;

const ofMessage = ({ createdAt, author, kind, body }: MessageDto): Passage => ({
  head: [stamp(createdAt), [author, AUTHORS[kind]]],
  body,
});

const ofEntry = ({ ts, kind, level, title, message }: RunEventDto): Passage => ({
  head: [stamp(ts), [kind.replace('_', ' '), LEVELS[level]], [title ? ` ${title}` : '']],
  body: kind === 'agent_message' ? message : truncate(message, LONGEST_ENTRY),
  style: kind === 'reasoning' ? 'dim' : undefined,
});

const endingOf = ({ endedAt, updatedAt, status, error, summary, question }: RunDto): Passage => ({
  head: [
    stamp(endedAt ?? updatedAt),
    question ? ['asked', 'yellow'] : [status, status === 'completed' ? 'green' : 'red'],
  ],
  body: error ?? question ?? summary ?? undefined,
});

/** The end of one channel or transcript, kept up to date across restarts of the server until it is closed. */
export class Tail {
  readonly passages: Passage[] = [];
  /** How many older passages are not kept. */
  earlier = 0;
  isLoaded = false;
  run: RunDto | undefined;
  /** The `seq` of a channel's latest message. */
  position = 0;
  private readonly closing = new AbortController();

  constructor(
    private readonly api: Parallax,
    readonly source: { channel: string } | { runId: string },
    private readonly onChange: () => void,
  ) {
    const following = 'channel' in source ? this.listen(source.channel) : this.follow(source.runId);
    following.catch((error: unknown) => this.add({ body: messageOf(error), style: 'red' }));
  }

  close(): void {
    this.closing.abort();
  }

  /** Listens without a reader's name, so that the place that the `listen` verb saved does not move. */
  private async listen(channel: string): Promise<void> {
    const options = { after: 0, limit: HISTORY_LIMIT, signal: this.closing.signal };
    for await (const { skipped = 0, message, position } of followChannel(this.api, channel, options)) {
      this.earlier += skipped;
      this.position = position;
      this.add(message && ofMessage(message));
    }
  }

  private async follow(runId: string): Promise<void> {
    let previous: RunEventDto | undefined;
    for await (const { type, entry, run } of followRun(this.api, runId, { signal: this.closing.signal })) {
      this.run = run ?? this.run;
      if (entry && previous && continuesMessage(previous, entry)) {
        previous = { ...previous, message: previous.message + entry.message };
        this.passages.pop();
      } else previous = entry ?? previous;
      this.add(entry && previous && ofEntry(previous));
      if (type === 'end' && run) this.add(endingOf(run));
    }
  }

  private add(passage: Passage | undefined): void {
    this.isLoaded = true;
    if (passage && this.passages.push(passage) > MOST_KEPT) {
      this.passages.shift();
      this.earlier++;
    }
    this.onChange();
  }
}
