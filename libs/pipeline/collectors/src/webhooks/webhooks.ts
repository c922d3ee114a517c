import type { IncomingMessage } from 'node:http';
import { Injectable } from '@nestjs/common';
import { Credentials, followingSpecOf, ItemReads, Projects, type AskedRead, type Project } from '#domain/projects';
import { PostedEvents, Routes } from '#pipeline/routing';
import { Database } from '#platform/database';
import { Hook } from '#platform/events';
import { notFound, Refusal } from '#platform/http';
import { Queues } from '#platform/queue';
import { cleanText, messageOf, toItem } from '#rules';
import type { ForgeHints, WebhookNotice } from '#sources/port';
import { adapterFor } from '#sources/registry';
import { WebhookBodies } from './webhook-bodies.js';
import { WebhookEchoFilter } from './webhook-echo-filter.js';

@Injectable()
export class Webhooks {
  /** A forge's delivery has arrived. `read` says what it is about. No transaction is open. */
  readonly hinted = new Hook<{ projectUid: string; read: () => ForgeHints }>();

  constructor(
    private readonly projects: Projects,
    private readonly credentials: Credentials,
    private readonly reads: ItemReads,
    private readonly echoFilter: WebhookEchoFilter,
    private readonly db: Database,
    private readonly posted: PostedEvents,
    private readonly routes: Routes,
    private readonly bodies: WebhookBodies,
    private readonly queues: Queues,
  ) {}

  /** A tracker's delivery only asks for a read, so one that is late, repeated or out of order can make no false transition. */
  async receive(projectUid: string, request: IncomingMessage): Promise<void> {
    const project = await this.projects.settingsOf(projectUid);
    if (!project || project.removedAt) throw notFound('project', projectUid);
    const secret = this.credentials.open(project)?.webhookSecret;
    if (!secret) {
      throw new Refusal(
        'unauthorized',
        'no_webhook_secret',
        'The project has no webhookSecret to check the signature with.',
      );
    }
    const { webhooks } = adapterFor(project);
    if (!webhooks) {
      const delivery = await this.bodies.readGeneric(request, project.uid, secret);
      return this.raise(project, secret, readGenericDelivery(delivery));
    }
    const body = await this.bodies.readFromTracker(request, webhooks.signing, secret);
    // A body that there was no room for would only have named the item to read, and a poll finds that item too.
    const notices = body ? webhooks.read(followingSpecOf(project), body) : 'poll';
    if (notices === 'poll') this.queues.wake('poll', project.uid);
    else await this.askForReads(project, notices);
    if (body && webhooks.readHints)
      await this.hinted.emit({ projectUid, read: () => webhooks.readHints!(followingSpecOf(project), body) });
  }

  private async askForReads(project: Project, notices: WebhookNotice[]): Promise<void> {
    const news: AskedRead[] = [];
    for (const notice of notices) {
      if (await this.echoFilter.isEcho(project, notice)) continue;
      const { about, namesAdded, ...address } = notice;
      news.push({ ...address, isUrgent: await this.couldFire(project, notice) });
    }
    await this.reads.ask(project.uid, news);
  }

  /** A marker or an occurrence that is no echo is one that some route waits for. */
  private async couldFire(project: Project, { about, namesAdded = [] }: WebhookNotice): Promise<boolean> {
    if (about || !namesAdded.length) return !!about;
    const routes = await this.routes.setFor(project);
    return namesAdded.some((name) => routes.asksFor(name));
  }

  /** Each delivery is an item of its own, so none merges into another, and a repeat finds its claim. */
  private raise(
    { uid, id: projectId, provider }: Project,
    secret: string,
    { id, payload }: { id: string; payload: unknown },
  ): Promise<void> {
    const item = toItem({ projectId, provider, ref: `${projectId}:${id}`, title: `Webhook ${id}` });
    return this.db.transaction(async () => {
      const change = { type: 'webhook', changes: null, revision: id, payload } as const;
      const locked = await this.projects.lock(uid);
      // This delivery starts work by itself, so a secret that was replaced a moment ago must not pass.
      if (this.credentials.open(locked)?.webhookSecret !== secret)
        throw new Refusal('unauthorized', 'invalid_signature', "The project's webhookSecret has just changed.");
      await this.posted.route(locked, item, change, { actor: projectId, cause: 'webhook' });
    });
  }
}

/** Parses a delivery whose signature has been checked. */
function readGenericDelivery({ id, body }: { id: string; body: Buffer }): { id: string; payload: unknown } {
  try {
    if (id.length > 200) throw new Error('its webhook-id is longer than 200 characters');
    return { id, payload: JSON.parse(new TextDecoder().decode(body), storable) };
  } catch (error) {
    throw new Refusal('invalid', 'invalid_payload', `The body cannot be taken as JSON: ${messageOf(error)}`);
  }
}

function storable(_key: string, value: unknown): unknown {
  if (typeof value === 'string') return cleanText(value);
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, entry]) => [cleanText(key), entry]));
}
