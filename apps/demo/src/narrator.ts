import type { EffectDto, EventDto, Parallax } from '#sdk';
import type { GithubItem, GithubRepo } from '#simulators';
import { PROJECT_ID } from './shop.js';

export interface StoryContext {
  api: Parallax;
  say: (line: string) => void;
  pause: () => Promise<void>;
}

type Speaker = 'GitHub' | 'decision' | 'queue' | 'run' | 'write';

interface Line {
  at: string;
  ref: string | null;
  speaker: Speaker;
  text: string;
}

/** Events and effects are read one after the other, so the newest wait a moment to be told in their true order. */
const SETTLING_MS = 300;

const RUN_EVENTS_TOLD = /^run\.(?!queued)/;
const QUEUE_EVENTS_TOLD = /^request\.(released|dropped)/;

function describeChange({ type, title, changes, actor }: EventDto, item: GithubItem | undefined): string {
  const comment = type === 'comment' && item?.comments.findLast(({ author }) => author === actor);
  if (comment) return `comment by ${actor}:${quoted(comment.body)}`;
  const added = changes?.labelsAdded?.join(', ');
  return `${type === 'ticket' ? 'issue' : 'pull request'} “${title}”${added ? ` got the label ${added} from ${actor}` : ''}`;
}

/** Indents Markdown as a quote, without its markup and the hidden mark that Parallax adds to a comment. */
export function quoted(markdown: string): string {
  const lines = markdown.replace(/<!--.*?-->|\*\*|`/gs, '').split('\n');
  return lines.flatMap((line) => (line.trim() ? [`\n${' '.repeat(24)}│ ${line}`] : [])).join('');
}

export const lineOf = (at: string, item: string, speaker: string, text: string) =>
  `${new Date(at).toTimeString().slice(0, 8)}  ${item.padEnd(3)} ${speaker.padEnd(8)}  ${text}`;

/** Tells what has happened in the shop since it last looked. It knows only what the API and the simulated GitHub show. */
export class Narrator {
  private lastEventId = 0;
  private readonly told = new Set<string>();
  private readonly decisions = new Map<string | null, number>();
  private untold: Line[] = [];

  constructor(
    private readonly api: Parallax,
    private readonly repo: GithubRepo,
    private readonly say: (line: string) => void,
    private readonly onLineSeen: () => void,
  ) {}

  /** Resolves to whether any work is still under way. A held request does not count. */
  async catchUp(): Promise<boolean> {
    const cutoff = new Date(Date.now() - SETTLING_MS).toISOString();
    const query = { limit: 200 };
    const { events } = await this.api.listEvents({ query: { ...query, projectId: PROJECT_ID } });
    const allEffects = (await this.api.listEffects({ query })).effects;
    const requests = (await this.api.listQueue({ query })).requests.filter(({ projectId }) => projectId === PROJECT_ID);
    const { runs } = await this.api.listRuns({ query: { ...query, projectId: PROJECT_ID } });
    const effects = allEffects.filter(({ runId }) => runs.some(({ id }) => id === runId));

    for (const effect of effects.reverse()) {
      const ref = runs.find(({ id }) => id === effect.runId)?.triggerRef;
      if (ref && effect.settledAt && this.isNew(effect.id)) this.noteEffect(effect, effect.settledAt, ref);
    }
    for (const event of events.reverse().filter(({ id }) => id > this.lastEventId)) {
      if (!event.decision) break;
      this.lastEventId = event.id;
      this.noteEvent(event, event.decision);
    }
    for (const { id, waitingFor, reason, triggerRef: ref } of requests) {
      if (waitingFor === 'agent-busy' && this.isNew(id)) {
        this.untold.push({ at: new Date().toISOString(), ref, speaker: 'queue', text: `waits: ${reason}` });
        this.onLineSeen();
      }
    }

    this.tellUpTo(cutoff);
    const isWorking = runs.some(({ endedAt }) => !endedAt) || effects.some(({ status }) => status === 'pending');
    const isWaiting = requests.some(({ status }) => status === 'waiting');
    return isWorking || isWaiting || this.untold.length > 0 || events.some(({ decision }) => !decision);
  }

  /** How many routing decisions about the item have been narrated. */
  decisionsOn(ref: string | null): number {
    return this.decisions.get(ref) ?? 0;
  }

  private itemOf(ref: string | null): GithubItem | undefined {
    return this.repo.items[Number(ref?.split('#')[1]) - 1];
  }

  private isNew(id: string): boolean {
    return !this.told.has(id) && !!this.told.add(id);
  }

  private noteEvent(event: EventDto, { outcome, detail }: NonNullable<EventDto['decision']>): void {
    const { createdAt: at, ref, type, changes, cause, runId } = event;
    const note = (speaker: Speaker, text: string) => this.untold.push({ at, ref, speaker, text });
    if (type === 'run.completed') note('run', `${runId} completed`);
    else if (RUN_EVENTS_TOLD.test(type)) note('run', `${runId} ${detail}`);
    else if (QUEUE_EVENTS_TOLD.test(type)) note('queue', `${type.replace('request.', '')}: ${detail}`);

    const isOwnWrite = cause === 'effect';
    // Backlog, and our own writes when they start nothing, would only be noise.
    if (outcome === 'noted' || (outcome === 'skipped' && (!changes || isOwnWrite))) return;
    if (!isOwnWrite) note('GitHub', describeChange(event, this.itemOf(ref)));
    this.decisions.set(ref, this.decisionsOn(ref) + 1);
    note('decision', `${outcome}: ${detail}${isOwnWrite ? ', taking over from the last run' : ''}`);
  }

  private noteEffect({ kind, status, description, lastError, runId }: EffectDto, at: string, ref: string): void {
    const note = (speaker: Speaker, text: string) => this.untold.push({ at, ref, speaker, text });
    if (status === 'failed') note('write', `could not ${description}: ${lastError}`);
    if (status !== 'landed') return;
    const comment = kind === 'comment' && this.itemOf(ref)?.comments.findLast(({ body }) => body.includes(`${runId}`));
    note('write', comment ? `comment by ${comment.author}:${quoted(comment.body)}` : `labels: ${description}`);
  }

  private tellUpTo(cutoff: string): void {
    const due = this.untold.filter(({ at }) => at <= cutoff).sort((a, b) => a.at.localeCompare(b.at));
    this.untold = this.untold.filter(({ at }) => at > cutoff);
    for (const { at, ref, speaker, text } of due) {
      const item = ref?.slice(ref.indexOf('#')) ?? '';
      this.say(lineOf(at, item, speaker, text));
    }
  }
}
