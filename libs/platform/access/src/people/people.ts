import { Injectable } from '@nestjs/common';
import { IsNull } from 'typeorm';
import { Database, json } from '#platform/database';
import { AuditTrail, PARALLAX } from '#platform/events';
import { accepted, conflict, invalid, notFound } from '#platform/http';
import { accountsOf, isSameAccount, newId, normalizeName, parseWith, personSchema, type PersonFields } from '#rules';
import { accountText } from '#wording';
import { AccessChanges } from '../access-changes.js';
import type { Caller } from '../caller.js';
import { Revocations, type RevocationOptions } from '../keys/revocations.js';
import type { PersonCreateDto, PersonEditDto, PersonEditQuery } from './person.dto.js';
import { Person } from './person.entity.js';

export const MOST_PEOPLE = 5000;

const audited = ({ name, email, role, accounts }: Person) => ({
  name,
  email,
  role,
  accounts: accounts.map(accountText),
});

/** Someone who is only invited may never come, so they do not count. */
const isWorkingAdmin = ({ role, signedInAt }: Person) => role === 'admin' && !!signedInAt;

function assertNotLastAdmin(person: Person, everyone: Person[]): void {
  if (!isWorkingAdmin(person) || everyone.some((other) => other.id !== person.id && isWorkingAdmin(other))) return;
  throw conflict('last_admin', `${person.name} is the last admin who has signed in. Make someone else an admin first.`);
}

function fieldsFrom(given: object, others: Person[]): PersonFields & { accounts: Person['accounts'] } {
  const fields = accepted(parseWith(personSchema, given));
  const clashes = others.flatMap(({ name, email, accounts }) => [
    ...(email === fields.email ? [{ path: ['email'], message: `already belongs to ${name}` }] : []),
    ...(normalizeName(name) === normalizeName(fields.name)
      ? [{ path: ['name'], message: `is already the name of ${email}` }]
      : []),
    ...fields.accounts
      .filter((account) => accounts.some((theirs) => isSameAccount(theirs, account)))
      .map((account) => ({ path: ['accounts'], message: `has ${accountText(account)}, which belongs to ${name}` })),
  ]);
  if (clashes.length) throw invalid(clashes);
  return { ...fields, accounts: accountsOf(fields) as PersonFields['accounts'] };
}

@Injectable()
export class People {
  constructor(
    private readonly db: Database,
    private readonly changes: AccessChanges,
    private readonly revocations: Revocations,
    private readonly audit: AuditTrail,
  ) {}

  /** Oldest first, without those who were removed. */
  list(orgId: string): Promise<Person[]> {
    return this.rows.find({ where: { orgId, removedAt: IsNull() }, order: { createdAt: 'ASC', id: 'ASC' } });
  }

  async get(orgId: string, id: string): Promise<Person> {
    const person = await this.rows.findOneBy({ orgId, id, removedAt: IsNull() });
    if (!person) throw notFound('person', id);
    return person;
  }

  /** `actor` is audited if no request of the organization asked. */
  add(orgId: string, given: PersonCreateDto, actor = PARALLAX): Promise<Person> {
    return this.changes.inTurn(orgId, async () => {
      const others = await this.list(orgId);
      if (others.length >= MOST_PEOPLE)
        throw conflict('too_many_people', `An organization has at most ${MOST_PEOPLE.toLocaleString('en-US')} people.`);
      const { name, email, role, accounts } = fieldsFrom({ ...given, accounts: given.accounts ?? [] }, others);
      const person = await this.db.one<Person>`
        INSERT INTO people (id, org_id, name, email, role, accounts)
        VALUES (${newId('per')}, ${orgId}, ${name}, ${email}, ${role}, ${json(accounts)}) RETURNING *`;
      await this.record({ orgId, actor }, person.id, undefined, person);
      return person;
    });
  }

  edit(caller: Caller, id: string, edit: PersonEditDto, { version, force }: PersonEditQuery): Promise<Person> {
    const { orgId } = caller;
    return this.changes.by(caller, async () => {
      const before = await this.get(orgId, id);
      if (version !== undefined && version !== before.version)
        throw conflict('person_changed', `Someone else has edited ${before.name} since you read them.`);
      const others = (await this.list(orgId)).filter((other) => other.id !== id);
      const { name, email, role, accounts } = fieldsFrom(
        {
          name: edit.name ?? before.name,
          email: edit.email ?? before.email,
          role: edit.role ?? before.role,
          accounts: edit.accounts ?? before.accounts,
        },
        others,
      );
      if (role !== 'admin' && !force) assertNotLastAdmin(before, others);
      const after = await this.db.one<Person>`
        UPDATE people SET name = ${name}, email = ${email}, role = ${role}, accounts = ${json(accounts)}, version = version + 1,
          oidc_subject = CASE WHEN email = ${email} THEN oidc_subject END
        WHERE id = ${id} RETURNING *`;
      await this.record({ orgId, actor: PARALLAX }, id, before, after);
      return after;
    });
  }

  /** Their sessions and their own keys end in the same transaction. An unknown person counts as removed. */
  remove(caller: Caller, id: string, { withKeys, force }: RevocationOptions): Promise<void> {
    const { orgId } = caller;
    return this.changes.by(caller, async () => {
      const everyone = await this.list(orgId);
      const person = everyone.find((other) => other.id === id);
      if (person) {
        if (!force) assertNotLastAdmin(person, everyone);
        await this.db.sql`UPDATE people SET removed_at = now() WHERE id = ${id}`;
        const own = await this.db.sql<{ id: string }>`SELECT id FROM api_keys WHERE person_id = ${id}`;
        await this.revocations.end(
          orgId,
          own.map((key) => key.id),
        );
        await this.record({ orgId, actor: PARALLAX }, id, person, undefined);
      }
      if (withKeys) await this.revocations.endKeysMadeBy(caller, [id]);
    });
  }

  /** Returns undefined for someone who has been removed. */
  async noteSignIn(id: string): Promise<Person | undefined> {
    const [person] = await this.db.sql<Person>`
      UPDATE people SET signed_in_at = now() WHERE id = ${id} AND removed_at IS NULL RETURNING *`;
    return person;
  }

  private record(by: { orgId: string; actor: string }, id: string, before?: Person, after?: Person): Promise<void> {
    return this.audit.record(by, [
      { kind: 'person', id, before: before && audited(before), after: after && audited(after) },
    ]);
  }

  private get rows() {
    return this.db.repository(Person);
  }
}
