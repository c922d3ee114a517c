import { Injectable } from '@nestjs/common';
import type { OidcSettings } from '#platform/config';
import { Database } from '#platform/database';
import { emailSchema, LONGEST_NAME, normalizeName, personNameSchema } from '#rules';
import type { OidcFailure } from '#wording';
import { AccessChanges } from '../access-changes.js';
import { People } from '../people/people.js';
import type { Person } from '../people/person.entity.js';

/** What the provider says of whoever signed in. */
export interface Claims {
  sub: string;
  [name: string]: unknown;
}

/** Anyone can register a company's address as a private Google account. Only the company's own accounts have `hd`. */
const GOOGLE = 'accounts.google.com';

export function isOfNamedDomain({ issuer, domains }: OidcSettings, email: string, { hd }: Claims): boolean {
  return domains.includes(email.split('@').at(-1)!) && (new URL(issuer).host !== GOOGLE || !!hd);
}

/** Decides which person an account of the provider is. Only the operator's organization signs in this way. */
@Injectable()
export class OidcAdmission {
  constructor(
    private readonly db: Database,
    private readonly people: People,
    private readonly changes: AccessChanges,
  ) {}

  async admit(settings: OidcSettings, claims: Claims): Promise<Person | OidcFailure> {
    const email = emailSchema.safeParse(claims.email).data;
    // Some providers send the flag as text.
    if (!email || (claims.email_verified !== true && claims.email_verified !== 'true')) return 'unverified';
    const { issuer } = settings;
    const { id: orgId } = await this.db.one<{ id: string }>`SELECT id FROM organizations WHERE is_operator`;
    return this.changes.inTurn(orgId, async () => {
      const [known] = await this.db.sql<Person>`
        SELECT * FROM people
        WHERE org_id = ${orgId} AND (email = ${email} OR (oidc_issuer = ${issuer} AND oidc_subject = ${claims.sub}))
        ORDER BY removed_at IS NOT NULL, oidc_subject IS DISTINCT FROM ${claims.sub} LIMIT 1`;
      if (known ? known.removedAt : !isOfNamedDomain(settings, email, claims)) return 'not_invited';
      if (known?.oidcIssuer === issuer && known.oidcSubject && known.oidcSubject !== claims.sub) return 'other_account';
      const person = known ?? (await this.join(orgId, settings, email, claims));
      await this.db
        .sql`UPDATE people SET oidc_issuer = ${issuer}, oidc_subject = ${claims.sub} WHERE id = ${person.id}`;
      return person;
    });
  }

  /** People choose their own name at the provider, so one that is taken here gives way to the address. */
  private async join(orgId: string, { role }: OidcSettings, email: string, claims: Claims): Promise<Person> {
    const wanted = personNameSchema.safeParse(claims.name).data;
    const names = (await this.people.list(orgId)).map(({ name }) => normalizeName(name));
    const isUsable = wanted && !wanted.includes('@') && !names.includes(normalizeName(wanted));
    const name = isUsable ? wanted : email.slice(0, LONGEST_NAME);
    return this.people.add(orgId, { name, email, role }, 'OpenID Connect');
  }
}
