import type { IncomingMessage } from 'node:http';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { MIB, TooManyRequests, UnverifiedBodies } from '#platform/http';
import type { WebhookSigning } from '#sources/port';
import { standardSignature } from './webhook-signatures.js';

/** Reads webhooks and checks their signatures. The two kinds have separate budgets, so a flood of one leaves the other alone. */
@Injectable()
export class WebhookBodies {
  private readonly fromTrackers = new UnverifiedBodies({ eachBytes: 25 * MIB, allBytes: 32 * MIB });
  /** All of a generic payload is stored with its event, and may go into a prompt, so it has a lower limit. */
  private readonly generic = new UnverifiedBodies({ eachBytes: MIB, allBytes: 32 * MIB });
  /** The correctly signed deliveries that were refused for lack of memory. Each has room reserved for its next try. */
  private readonly expected = new LRUCache<string, true>({ max: 1000 });

  /** Undefined when the signature holds but there was no room to keep the body. */
  async readFromTracker(
    request: IncomingMessage,
    signing: WebhookSigning,
    secret: string,
  ): Promise<Buffer | undefined> {
    this.fromTrackers.assertAcceptable(request);
    const signature = signing(secret, request.headers);
    const chunks = await this.fromTrackers.read(request, { onChunk: signature.update });
    signature.assertHolds();
    return chunks && Buffer.concat(chunks);
  }

  async readGeneric(
    request: IncomingMessage,
    projectUid: string,
    secret: string,
  ): Promise<{ id: string; body: Buffer }> {
    this.generic.assertAcceptable(request);
    const { id, update, assertHolds } = standardSignature(secret, request.headers);
    const delivery = `${projectUid} ${id}`;
    const chunks = await this.generic.read(request, { onChunk: update, isTrusted: this.expected.delete(delivery) });
    assertHolds();
    if (chunks) return { id, body: Buffer.concat(chunks) };
    this.expected.set(delivery, true);
    const message =
      'Too many webhooks were arriving to keep this one. Send it again with the same webhook-id: it then has room.';
    throw new TooManyRequests('too_many_webhooks', message, 1);
  }
}
