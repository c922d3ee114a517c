import { isDeepStrictEqual } from 'node:util';
import { keepingKeys, type AgentDto, type ChannelDto, type Parallax } from '#sdk';
import { describeFailure } from '../failure.js';
import type { Fleet } from './fleet.js';
import type { Line } from './line.js';
import type { Need } from './needs.js';
import { Tail } from './tail.js';
import type { Passage, Span } from './text.js';

const FIRST_ROOM = '#general';

/** With its `@` or `#`, so that a room is never taken for an agent of the same name. */
const addressOf = (name: string) => (name.startsWith('@') ? name : `#${name}`);

/** What the person has chosen and typed, and what comes of it. It draws nothing. */
export class Desk {
  /** A need's id or a channel's address. Only the person moves it: whatever comes or goes, the line keeps its target. */
  selected: string;
  showsRun = false;
  tail: Tail | undefined;
  isConnected = true;
  notice: Span | undefined;
  /** Rows from where the pane begins. A tail that is scrolled back keeps the passages that it had then. */
  scroll: { by: number; held?: Passage[] } = { by: 0 };
  private readonly drafts = new Map<string, string>();
  private readonly seen: Map<string, number>;
  private latestRun: { profile: string; id: string | undefined } | undefined;
  private readonly sender: Parallax;
  private sending = Promise.resolve();

  constructor(
    private readonly api: Parallax,
    public fleet: Fleet,
    readonly line: Line,
    private readonly onChange: () => void,
  ) {
    this.sender = keepingKeys(api);
    this.seen = new Map(fleet.channels.map(({ name, lastSeq }) => [addressOf(name), lastSeq]));
    this.selected = fleet.agents[0] ? `@${fleet.agents[0].profile}` : FIRST_ROOM;
  }

  get isOnChannel(): boolean {
    return /^[@#]/.test(this.selected);
  }

  get need(): Need | undefined {
    return this.fleet.needs.find(({ id }) => id === this.selected);
  }

  get agent(): AgentDto | undefined {
    return this.fleet.agents.find(({ profile }) => `@${profile}` === this.selected);
  }

  /** A room exists from its first message, so the one that is open may not be the server's yet. */
  get rooms(): string[] {
    const rooms = this.fleet.channels.filter(({ kind }) => kind === 'room').map(({ name }) => addressOf(name));
    if (this.selected.startsWith('#')) rooms.push(this.selected);
    return rooms.length ? [...new Set(rooms)].sort() : [FIRST_ROOM];
  }

  channelAt(address: string): ChannelDto | undefined {
    return this.fleet.channels.find(({ name }) => addressOf(name) === address);
  }

  unreadIn(address: string): number {
    return Math.max(0, (this.channelAt(address)?.lastSeq ?? 0) - (this.seen.get(address) ?? 0));
  }

  takeFleet(fleet: Fleet): void {
    this.fleet = fleet;
    this.aimTail();
    void this.findLatestRun();
  }

  takeConnection(isConnected: boolean): void {
    this.isConnected = isConnected;
    this.tell(isConnected ? ['The server is back.', 'green'] : undefined);
  }

  /** Each place keeps its own draft, so words meant for one never go to another. */
  select(id: string): void {
    if (this.line.text) this.drafts.set(this.selected, this.line.text);
    this.line.text = this.drafts.get(id) ?? '';
    this.drafts.delete(id);
    this.selected = id;
    this.showAfresh();
  }

  async join(name: string): Promise<void> {
    const { channel } = await this.api.listMessages({ path: { name }, query: { limit: 1 } });
    this.select(addressOf(channel));
  }

  move(step: 1 | -1): void {
    const { needs, agents } = this.fleet;
    const ids = [...needs.map(({ id }) => id), ...agents.map(({ profile }) => `@${profile}`), ...this.rooms];
    const index = ids.indexOf(this.selected);
    this.select(ids.at(index < 0 ? 0 : (index + step) % ids.length) ?? FIRST_ROOM);
  }

  goToNextNeed(): void {
    const { needs } = this.fleet;
    const next = needs[(needs.findIndex(({ id }) => id === this.selected) + 1) % needs.length];
    if (next) this.select(next.id);
    else this.tell(['Nothing needs you.']);
  }

  toggleRun(): void {
    if (!this.agent) return;
    this.showsRun = !this.showsRun;
    this.showAfresh();
  }

  /** Lines go out in the order typed. One that fails is put back where it was typed. */
  submit(): void {
    const { selected, need, isOnChannel } = this;
    const { text } = this.line;
    if (!text.trim()) return;
    this.line.text = '';
    const [, command = '', rest = ''] = /^\/(\w+)(?:\s+(.*))?$/s.exec(text.trim()) ?? [];
    const act = async () => {
      const word = command.toLowerCase();
      if (word === 'join' && rest) return this.join(rest);
      if (isOnChannel) return this.send(selected, text);
      if (!need) throw new Error('This no longer waits for an answer.');
      const answer = need.answers.get(word);
      if (!answer) throw new Error(`Not sent. Answer with ${need.hint}`);
      await answer(this.api, rest);
      this.tell([`Answered "${word}": ${need.title}`, 'green']);
    };
    this.sending = this.sending.then(act).catch((error: unknown) => {
      const before = (since: string | undefined) => (since ? `${text}\n${since}` : text);
      if (this.selected === selected) this.line.text = before(this.line.text);
      else this.drafts.set(selected, before(this.drafts.get(selected)));
      this.tell([describeFailure(error), 'red']);
    });
  }

  /** Resolves once every line that was entered has been dealt with. */
  sent(): Promise<void> {
    return this.sending;
  }

  /** Sent again after a lost answer, a message has the same key, and so is posted once. */
  private async send(to: string, body: string): Promise<void> {
    await this.sender.sendMessage({ path: { name: to }, body: { body } });
    this.scroll = { by: 0 };
    this.tell(this.showsRun && this.agent ? [`Sent to ${to}.`, 'green'] : undefined);
  }

  private tell(notice: Span | undefined): void {
    this.notice = notice;
    this.onChange();
  }

  private showAfresh(): void {
    this.scroll = { by: 0 };
    this.aimTail();
    void this.findLatestRun();
  }

  /** Also finds a run that began and ended between two reads of the fleet, each of which makes up for a failure here. */
  private async findLatestRun(): Promise<void> {
    const profile = this.showsRun ? this.agent?.profile : undefined;
    if (!profile) return;
    const page = await this.api.listRuns({ query: { agentProfile: profile, limit: 10 } }).catch(() => undefined);
    if (!page || this.agent?.profile !== profile) return;
    // The list is in order of update, and an older run may have changed since the newest began.
    this.latestRun = { profile, id: page.runs.sort((a, b) => b.createdAt.localeCompare(a.createdAt))[0]?.id };
    this.aimTail();
  }

  private wantedSource(): Tail['source'] | undefined {
    const { agent, latestRun } = this;
    if (!agent || !this.showsRun) return this.isOnChannel ? { channel: this.selected } : undefined;
    const runId = agent.currentRunId ?? (latestRun?.profile === agent.profile ? latestRun.id : undefined);
    return runId ? { runId } : undefined;
  }

  private aimTail(): void {
    const source = this.wantedSource();
    if (!isDeepStrictEqual(source, this.tail?.source)) {
      this.tail?.close();
      this.scroll = { by: 0 };
      this.tail = source && new Tail(this.api, source, () => this.takeTail());
    }
    this.onChange();
  }

  private takeTail(): void {
    if (this.tail?.position) this.seen.set(this.selected, this.tail.position);
    this.onChange();
  }
}
