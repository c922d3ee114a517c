import { Injectable } from '@nestjs/common';
import { Vault } from '#platform/access';
import { Database } from '#platform/database';
import type { Destination, Target } from './destination.entity.js';

/** Opens what is sealed of a destination. */
@Injectable()
export class DestinationSecrets {
  constructor(
    private readonly db: Database,
    private readonly vault: Vault,
  ) {}

  /** Undefined when it was sealed under another secret key. */
  open({ sealedTarget }: Destination): Target | undefined {
    const text = this.vault.open(sealedTarget);
    return text ? (JSON.parse(text) as Target) : undefined;
  }

  /** Slack's URL is its only credential. */
  of(destination: Destination): string[] {
    const target = this.open(destination);
    return target ? [target.secret ?? target.url] : [];
  }

  async secretsIn(orgId: string): Promise<string[]> {
    const all = await this.db.sql<Destination>`SELECT * FROM destinations WHERE org_id = ${orgId}`;
    return all.flatMap((destination) => this.of(destination));
  }
}
