import { randomBytes } from 'node:crypto';
import { found, invalidInput, LinearError } from './linear-error.js';
import type { Entity, Workspace } from './workspace.js';

export interface LinearUser {
  id: string;
  name: string;
  email: string;
  token: string;
}

/** An `app` is a user with an OAuth token. An `integration` is no user: what it does has only a `botActor`. */
export type ActorKind = 'person' | 'app' | 'integration';

export interface Actor extends Entity, Omit<LinearUser, 'id'> {
  kind: ActorKind;
  displayName: string;
}

const OAUTH_LIFE_MS = 24 * 3_600_000;

export class Users {
  private readonly actors = new Map<string, Actor>();
  private readonly byToken = new Map<string, Actor>();

  constructor(private readonly workspace: Workspace) {}

  /** The first user, who acts when a script names nobody. */
  get maintainerId(): string {
    return found('User', this.list()[0]).id;
  }

  add(name: string, kind: ActorKind): LinearUser {
    const displayName = name.toLowerCase().replaceAll(/\s+/g, '.');
    const email = `${displayName}@example.com`;
    const token = `lin_${kind === 'app' ? 'oauth' : 'api'}_${randomBytes(20).toString('hex')}`;
    const actor = { ...this.workspace.newEntity(), kind, name, displayName, email, token };
    this.actors.set(actor.id, actor);
    if (kind !== 'integration') this.byToken.set(token, actor);
    return { id: actor.id, name, email, token };
  }

  list(): Actor[] {
    return [...this.actors.values()].filter(({ kind }) => kind !== 'integration');
  }

  get(id: string): Actor {
    return found('User', this.actors.get(id));
  }

  revoke(token: string): void {
    this.byToken.delete(token);
  }

  /** An API key goes bare, an OAuth token after `Bearer`. */
  authenticate(authorization = ''): Actor {
    const token = authorization.replace(/^Bearer /i, '');
    const isBearer = token !== authorization;
    if (isBearer && token.startsWith('lin_api_')) {
      throw invalidInput('An API key is not a Bearer token. Remove the Bearer prefix from the Authorization header.');
    }
    const actor = this.byToken.get(token);
    const hasLapsed = actor?.kind === 'app' && this.workspace.clock.milliseconds() - actor.createdAt > OAUTH_LIFE_MS;
    if (actor && !hasLapsed && isBearer === (actor.kind === 'app')) return actor;
    throw new LinearError('authentication error', 'Authentication required, not authenticated', { status: 401 });
  }
}
