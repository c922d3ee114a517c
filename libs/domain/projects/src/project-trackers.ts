import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Database, SharedCaches, type SharedCache } from '#platform/database';
import { Deployment } from '#platform/http';
import { Queues } from '#platform/queue';
import { TrackerError, type StoreLink, type Tracker } from '#sources/port';
import { adapterFor, type ProjectSpec } from '#sources/registry';
import { CredentialClient, type CredentialLimits } from './credential-client.js';
import { Credentials } from './credentials.js';
import { hasIdentity, SharedTokens } from './integrations/shared-tokens.js';
import { followingSpecOf } from './project-spec.js';
import type { Owner, Project } from './project.entity.js';
import { RequestSlots } from './request-slots.js';

interface Connected {
  tracker: Tracker;
  client: CredentialClient;
}

interface CachedTracker extends Connected {
  /** False when it uses the organization's token, which can change while the project does not. */
  isOwn: boolean;
  token: ProjectSpec['token'];
}

/** A port to the beads stores that an organization's runners have. */
export abstract class RunnerStores {
  abstract linkFor(orgId: string): StoreLink;
}

/** Keeps each project's tracker between uses, since it holds an App's token and the labels known to exist. */
@Injectable()
export class ProjectTrackers {
  private readonly connected = new LRUCache<string, CachedTracker>({ max: 10_000, ttl: 3_600_000 });
  private readonly unlimited: SharedCache<CredentialLimits>;
  /** By credential. */
  private readonly slots = new LRUCache<string, RequestSlots>({ max: 10_000, memoMethod: () => new RequestSlots() });

  constructor(
    private readonly db: Database,
    private readonly credentials: Credentials,
    private readonly sharedTokens: SharedTokens,
    private readonly deployment: Deployment,
    private readonly stores: RunnerStores,
    caches: SharedCaches,
    queues: Queues,
  ) {
    this.unlimited = caches.create('credential-limits');
    queues.stopping.signal.addEventListener('abort', () => this.slots.forEach((slots) => slots.close()));
  }

  async connect(project: Project): Promise<Connected> {
    const key = `${project.uid} ${project.generation} ${JSON.stringify(project.source)}`;
    const known = this.connected.get(key);
    if (known?.isOwn) return known;

    if (project.removedAt) throw new TrackerError('permanent', `The project "${project.id}" was removed.`);
    const takesToken = !!adapterFor(project).credential;
    const secrets = takesToken ? this.credentials.open(project) : {};
    if (!secrets) throw undecryptable("the project's credentials", 'the project');
    const isOwn = hasIdentity(secrets);
    const shared = isOwn ? undefined : await this.sharedTokens.reaching(project);
    if (shared && !shared.token) throw undecryptable("the organization's token", 'the token');
    const token = shared?.token ?? secrets.token;
    if (known && known.token === token) return known;

    const stores = this.stores.linkFor(project.orgId);
    const kept = {
      ...this.open(followingSpecOf(project, { ...secrets, token }), project.managedBy, stores),
      isOwn,
      token,
    };
    this.connected.set(key, kept);
    return kept;
  }

  /** Every tracker that the server calls is made here. `owner` says who gave its address, which decides the address policy. */
  open(spec: ProjectSpec, owner: Owner = 'api', stores?: StoreLink): Connected {
    const adapter = adapterFor(spec);
    const credential = adapter.credential?.nameOf(spec) ?? `${spec.provider} ${adapter.sourceOf(spec)}`;
    const fetch = this.deployment.egress.fetchFor(owner);
    const client = new CredentialClient(this.db, this.unlimited, credential, fetch, this.slots.memo(credential));
    if (!adapter.connect) throw new TrackerError('permanent', `The project "${spec.id}" has no tracker.`);
    return { tracker: adapter.connect(spec, client, stores), client };
  }
}

function undecryptable(what: string, toSave: string): TrackerError {
  const advice = `Set PARALLAX_SECRET_KEY to the key that stored them, or save ${toSave} again.`;
  return new TrackerError('transient', `This server cannot decrypt ${what}. ${advice}`);
}
