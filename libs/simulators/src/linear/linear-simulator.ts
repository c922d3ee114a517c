import { randomUUID } from 'node:crypto';
import { Simulator } from '../shared/simulator.js';
import { graphqlEndpoint, type ScriptedFailure } from './api/endpoint.js';
import type { LinearLabel } from './labels.js';
import { found } from './linear-error.js';
import { RateLimits } from './rate-limits.js';
import { LinearTeam } from './team.js';
import type { LinearUser } from './users.js';
import { LinearWebhook, type LinearWebhookOptions } from './webhook.js';
import { Workspace } from './workspace.js';

export interface LinearOptions {
  /** Requests per user. The default is out of a benchmark's reach. */
  hourlyQuota?: number;
}

interface LabelOptions {
  /** A team or its key. Defaults to the parent's, and otherwise to the whole workspace. */
  team?: LinearTeam | string;
  isGroup?: boolean;
  groupType?: LinearLabel['groupType'];
  /** A group, its id or its name. */
  parent?: LinearLabel | string;
}

export class LinearSimulator extends Simulator {
  /** The user who acts when a script names nobody. */
  readonly maintainer: LinearUser;
  private readonly workspace = new Workspace();
  private readonly failures: ScriptedFailure[] = [];
  private readonly limits: RateLimits;

  private constructor(hourlyQuota: number) {
    super();
    this.limits = new RateLimits(this.workspace.clock, hourlyQuota);
    this.maintainer = this.addUser('maintainer');
  }

  static async start({ hourlyQuota = 1_000_000 }: LinearOptions = {}): Promise<LinearSimulator> {
    const linear = new LinearSimulator(hourlyQuota);
    await linear.serve(graphqlEndpoint(linear.workspace, linear.limits, linear.failures));
    linear.workspace.origin = new URL(linear.url).origin;
    return linear;
  }

  /** The GraphQL endpoint. */
  override get url(): string {
    return `${super.url}/graphql`;
  }

  get workspaceId(): string {
    return this.workspace.id;
  }

  /** Requests that a user sent after being refused, and before the reset. */
  get violations(): number {
    return this.limits.violations;
  }

  /** The token is an API key, sent without `Bearer`. */
  addUser(name: string): LinearUser {
    return this.workspace.users.add(name, 'person');
  }

  /** An OAuth application's own user. The token is sent with `Bearer`, and lapses after 24 hours. */
  addApp(name: string): LinearUser {
    return this.workspace.users.add(name, 'app');
  }

  /** What is done by this id has a `botActor`, and no `creator`, `actor` or `user`. */
  addIntegration(name: string): { id: string; name: string } {
    return { id: this.workspace.users.add(name, 'integration').id, name };
  }

  revokeToken(token: string): void {
    this.workspace.users.revoke(token);
  }

  addTeam(key: string, { name = key, parent }: { name?: string; parent?: LinearTeam } = {}): LinearTeam {
    const team = new LinearTeam(this.workspace, key, name, parent ?? null);
    this.workspace.teams.push(team);
    return team;
  }

  createLabel(name: string, { team, isGroup, groupType, parent }: LabelOptions = {}): LinearLabel {
    const { labels } = this.workspace;
    const owner = typeof team === 'string' ? found('Team', this.workspace.findTeam(team)) : team;
    const group = typeof parent === 'string' ? (labels.find(parent, owner ?? null) ?? labels.get(parent)) : parent;
    return labels.create(name, { team: owner ?? group?.team, isGroup, groupType, parent: group });
  }

  /** Stores a private file, and returns the address to write in a text. Reading it takes a user's token. */
  upload(bytes: Buffer): string {
    const id = randomUUID();
    this.workspace.uploads.set(id, bytes);
    return `${this.workspace.origin}/uploads/${id}`;
  }

  addWebhook(options: LinearWebhookOptions): LinearWebhook {
    const webhook = new LinearWebhook(options);
    this.workspace.webhooks.push(webhook);
    return webhook;
  }

  /** Moves timestamps, the `Date` header and rate-limit resets alike, but not `webhookTimestamp`. */
  advanceClock(seconds: number): void {
    this.workspace.clock.advance(seconds);
  }

  /** Uses up every user's requests. */
  exhaustQuota({ resetInSeconds = 60 }: { resetInSeconds?: number } = {}): void {
    for (const { id } of this.workspace.users.list()) this.limits.exhaust(id, resetInSeconds);
  }

  /** Answers the next matching request with this error inside a 200, and does not apply it. */
  failNext(failure: ScriptedFailure): void {
    this.failures.push(failure);
  }

  override async close(): Promise<void> {
    for (const webhook of this.workspace.webhooks) webhook.close();
    await super.close();
  }

  protected override currentTime(): number {
    return this.workspace.clock.milliseconds();
  }
}
