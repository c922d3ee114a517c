import { Injectable } from '@nestjs/common';
import { Database } from '#platform/database';
import { notFound } from '#platform/http';
import { newId } from '#rules';
import { Keys, type MintedKey } from '../keys/keys.js';
import { Organization } from './organization.entity.js';

@Injectable()
export class Organizations {
  constructor(
    private readonly db: Database,
    private readonly keys: Keys,
  ) {}

  list(): Promise<Organization[]> {
    return this.db.repository(Organization).find({ order: { createdAt: 'ASC', id: 'ASC' } });
  }

  async get(id: string): Promise<Organization> {
    const organization = await this.db.repository(Organization).findOneBy({ id });
    if (!organization) throw notFound('organization', id);
    return organization;
  }

  create(name: string): Promise<{ org: Organization; userKey: MintedKey; runnerKey: MintedKey }> {
    return this.db.transaction(async () => {
      const org = await this.db.one<Organization>`
        INSERT INTO organizations (id, name) VALUES (${newId('org')}, ${name}) RETURNING *`;
      const userKey = await this.keys.mint(org.id, { scope: 'user', name: 'admin' }, 'operator');
      return { org, userKey, runnerKey: await this.keys.mint(org.id, { scope: 'runner' }, 'operator') };
    });
  }

  /** Locks the first organization, making it if need be, so that replicas that start together set it up in turn. */
  async lockOperator(): Promise<Organization> {
    await this.db.sql`
      INSERT INTO organizations (id, name, is_operator) VALUES (${newId('org')}, 'default', true) ON CONFLICT DO NOTHING`;
    return this.db.one<Organization>`SELECT * FROM organizations WHERE is_operator FOR NO KEY UPDATE`;
  }
}
