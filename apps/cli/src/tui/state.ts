import { isDeepStrictEqual } from 'node:util';
import type { AgentDto, ChannelDto, Parallax } from '#sdk';
import { newestOf } from '../words.js';
import type { Fleet } from './fleet.js';
import type { Need } from './needs.js';
import { Scroll } from './scroll.js';
import { Tail } from './tail.js';
import type { Span } from './text.js';

const FIRST_ROOM = '#general';

/** An address includes its `@` or `#`, so that a room is never taken for an agent of the same name. */
const addressOf = (name: string) => (name.startsWith('@') ? name : `#${name}`);

/** What the person has selected, and the channel or run that is followed because of it. It draws nothing. */
export class TuiState {
  /** A need's id or a channel's address. Only the person changes it, so a typed line never goes to another target. */
  selected: string;
  showsRun = false;
  tail: Tail | undefined;
  scroll = new Scroll();
  isConnected = true;
  notice: Span | undefined;
  /** For each channel, the `seq` of the last message that was shown. */
  private readonly seen: Map<string, number>;
  private latestRun: { profile: string; id: string | undefined } | undefined;

  constructor(
    private readonly api: Parallax,
    public fleet: Fleet,
    private readonly onChange: () => void,
  ) {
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

  /** A room exists from its first message, so the server may not yet know the one that is open. */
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

  setFleet(fleet: Fleet): void {
    this.fleet = fleet;
    this.followSelection();
    void this.findLatestRun();
  }

  setConnected(isConnected: boolean): void {
    this.isConnected = isConnected;
    this.setNotice(isConnected ? ['The server is back.', 'green'] : undefined);
  }

  setNotice(notice: Span | undefined): void {
    this.notice = notice;
    this.onChange();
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
    else this.setNotice(['Nothing needs you.']);
  }

  toggleRun(): void {
    if (!this.agent) return;
    this.showsRun = !this.showsRun;
    this.select(this.selected);
  }

  private select(id: string): void {
    this.selected = id;
    this.scroll = new Scroll();
    this.followSelection();
    void this.findLatestRun();
  }

  /** Finds the agent's newest run, even one that ended between refreshes. Errors are ignored, since the next refresh tries again. */
  private async findLatestRun(): Promise<void> {
    const profile = this.showsRun ? this.agent?.profile : undefined;
    if (!profile) return;
    const page = await this.api.listRuns({ query: { agentProfile: profile, limit: 10 } }).catch(() => undefined);
    if (!page || this.agent?.profile !== profile) return;
    this.latestRun = { profile, id: newestOf(page.runs)?.id };
    this.followSelection();
  }

  private wantedSource(): Tail['source'] | undefined {
    const { agent, latestRun } = this;
    if (!agent || !this.showsRun) return this.isOnChannel ? { channel: this.selected } : undefined;
    const runId = agent.currentRunId ?? (latestRun?.profile === agent.profile ? latestRun.id : undefined);
    return runId ? { runId } : undefined;
  }

  private followSelection(): void {
    const source = this.wantedSource();
    if (!isDeepStrictEqual(source, this.tail?.source)) {
      this.tail?.close();
      this.scroll = new Scroll();
      this.tail = source && new Tail(this.api, source, () => this.markSeen());
    }
    this.onChange();
  }

  private markSeen(): void {
    if (this.tail?.position) this.seen.set(this.selected, this.tail.position);
    this.onChange();
  }
}
