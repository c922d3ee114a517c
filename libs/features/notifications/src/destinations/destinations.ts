import { Injectable } from '@nestjs/common';
import { assertOwner, assertVersion, Credentials, firstVersion, noteDeleted, type Writer } from '#domain/projects';
import { Vault } from '#platform/access';
import { Database, json } from '#platform/database';
import { AuditTrail } from '#platform/events';
import { conflict, Deployment, notFound } from '#platform/http';
import { Queues } from '#platform/queue';
import { newId } from '#rules';
import { DestinationSecrets } from './destination-secrets.js';
import type { Destination, DestinationKind, Target } from './destination.entity.js';

const MOST_OF_A_KIND = 50;

const NOUNS: Record<DestinationKind, string> = { slack: 'integration', webhook: 'webhook' };

type Wanted = Pick<Destination, 'description' | 'address' | 'events' | 'report' | 'enabled'> & { target: Target };

@Injectable()
export class Destinations {
  constructor(
    private readonly db: Database,
    private readonly vault: Vault,
    private readonly queues: Queues,
    private readonly deployment: Deployment,
    private readonly credentials: Credentials,
    private readonly audit: AuditTrail,
    private readonly secrets: DestinationSecrets,
  ) {}

  list(orgId: string, kind: DestinationKind): Promise<Destination[]> {
    return this.db.sql`SELECT * FROM destinations WHERE org_id = ${orgId} AND kind = ${kind} ORDER BY id`;
  }

  async find(orgId: string, kind: DestinationKind, id: string): Promise<Destination | undefined> {
    const [found] = await this.db.sql<Destination>`
      SELECT * FROM destinations WHERE org_id = ${orgId} AND kind = ${kind} AND id = ${id}`;
    return found;
  }

  async get(orgId: string, kind: DestinationKind, id: string): Promise<Destination> {
    const found = await this.find(orgId, kind, id);
    if (!found) throw notFound(NOUNS[kind], id);
    return found;
  }

  /** Locks the destinations that it returns, so none can be deleted before the caller's transaction ends. */
  enabledIn(orgIds: readonly string[]): Promise<Destination[]> {
    return this.db.sql`SELECT * FROM destinations WHERE org_id = ANY(${orgIds}) AND enabled FOR KEY SHARE`;
  }

  /** `describe` gets the stored target, so that a client can save again without repeating its secrets. */
  save(
    writer: Writer,
    kind: DestinationKind,
    id: string,
    version: number | undefined,
    describe: (stored?: Target) => Wanted,
  ) {
    const { orgId, owner } = writer;
    return this.db.transaction(async () => {
      await this.lock(orgId);
      const others = await this.list(orgId, kind);
      const before = others.find((other) => other.id === id);
      if (before) assertOwner(NOUNS[kind], before, owner);
      else if (others.length >= MOST_OF_A_KIND)
        throw conflict('too_many', `An organization may have ${MOST_OF_A_KIND} ${NOUNS[kind]}s.`);
      assertVersion(NOUNS[kind], before, version);

      const stored = before && this.secrets.open(before);
      const { description, address, events, report, enabled, target } = describe(stored);
      const getsReports = enabled && !!report;
      const hasMoved = target.url !== stored?.url || target.secret !== stored.secret;
      const sealedTarget = hasMoved ? this.vault.seal(JSON.stringify(target)) : before?.sealedTarget;
      const saved = await this.db.one<Destination>`
        INSERT INTO destinations AS d (uid, org_id, kind, id, description, address, sealed_target, events, enabled, managed_by, version,
          report, report_set_at)
        VALUES (${newId('dst')}, ${orgId}, ${kind}, ${id}, ${description}, ${address}, ${sealedTarget},
          ${events}, ${enabled}, ${owner}, ${firstVersion(orgId, kind, id)},
          ${json(report)}, CASE WHEN ${getsReports} THEN now() END)
        ON CONFLICT (org_id, kind, id) DO UPDATE SET description = excluded.description, address = excluded.address,
          sealed_target = excluded.sealed_target, events = excluded.events, enabled = excluded.enabled,
          version = d.version + ((d.description, d.sealed_target, d.events, d.enabled, d.report) IS DISTINCT FROM
            (excluded.description, excluded.sealed_target, excluded.events, excluded.enabled, excluded.report))::integer,
          report = excluded.report, reported_at = CASE WHEN ${getsReports} THEN d.reported_at END,
          report_set_at = CASE WHEN ${getsReports} THEN coalesce(d.report_set_at, now()) END,
          trouble = CASE WHEN NOT ${hasMoved} AND excluded.enabled THEN d.trouble END,
          not_before = CASE WHEN ${hasMoved} THEN 'epoch' ELSE d.not_before END
        RETURNING *`;
      // What failed at the old address has no reason to wait at the new one.
      if (hasMoved)
        await this.db
          .sql`UPDATE deliveries SET due_at = 'epoch' WHERE destination_uid = ${saved.uid} AND status = 'pending'`;
      this.secrets.of(saved).forEach((secret) => this.deployment.secrets.add(secret));
      await this.credentials.forgetMasks();
      await this.record(writer, saved, before, saved);
      this.queues.wake('notify', saved.uid);
      return saved;
    });
  }

  /** Removes the destination with its deliveries. */
  remove(writer: Writer, kind: DestinationKind, id: string): Promise<void> {
    return this.db.transaction(async () => {
      await this.lock(writer.orgId);
      const found = await this.find(writer.orgId, kind, id);
      if (!found) return;
      assertOwner(NOUNS[kind], found, writer.owner);
      await this.db.sql`DELETE FROM destinations WHERE uid = ${found.uid}`;
      await noteDeleted(this.db, writer.orgId, kind, [found]);
      await this.record(writer, found, found, undefined);
    });
  }

  private async lock(orgId: string): Promise<void> {
    await this.db.sql`SELECT pg_advisory_xact_lock(hashtext('destinations'), hashtext(${orgId}))`;
  }

  private record(writer: Writer, { kind, id }: Destination, ...states: (Destination | undefined)[]): Promise<void> {
    const [before, after] = states.map((state) => {
      if (!state) return undefined;
      const { address, description, events, report, enabled } = state;
      return { address, description, events, ...(report && { report }), enabled, ...this.secrets.open(state) };
    });
    return this.audit.record(writer, [{ kind: NOUNS[kind], id, before, after, secrets: ['url', 'secret'] }]);
  }
}
