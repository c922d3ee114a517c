import { Injectable } from '@nestjs/common';
import { assertSettingsVersion, type Owner, type Writer } from '#domain/projects';
import { Database, json } from '#platform/database';
import { AuditTrail, EventLog } from '#platform/events';
import { conflict } from '#platform/http';
import { DEFAULT_BUDGETS, type BudgetSpec, type Problem } from '#rules';
import { KnownNames } from '../known-names.js';

export interface StoredBudgets {
  definition: BudgetSpec;
  managedBy: Owner;
  version: number;
}

/** An organization's one document of caps. `Caps` enforces it. */
@Injectable()
export class Budgets {
  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly audit: AuditTrail,
    private readonly names: KnownNames,
  ) {}

  /** Returns the defaults until some budgets are saved. */
  async get(orgId: string): Promise<StoredBudgets> {
    const [stored] = await this.db.sql<StoredBudgets>`
      SELECT definition, managed_by, version FROM budgets WHERE org_id = ${orgId}`;
    return stored ?? { definition: DEFAULT_BUDGETS, managedBy: 'api', version: 0 };
  }

  /** Replaces the budgets, in the caller's transaction. There is only one document, so the config file takes it over from the API. */
  save(writer: Writer, budgets: BudgetSpec, version?: number): Promise<void> {
    const { orgId, owner } = writer;
    return this.db.transaction(async () => {
      await this.db.sql`SELECT pg_advisory_xact_lock(hashtext('budgets'), hashtext(${orgId}))`;
      const before = await this.get(orgId);
      if (before.managedBy === owner) assertSettingsVersion('budgets', before.version, version);
      const changed = await this.db.sql`
        INSERT INTO budgets AS b (org_id, definition, managed_by) VALUES (${orgId}, ${json(budgets)}, ${owner})
        ON CONFLICT (org_id) DO UPDATE SET definition = excluded.definition, managed_by = excluded.managed_by, version = b.version + 1
        WHERE (b.definition, b.managed_by) <> (excluded.definition, excluded.managed_by)
          AND (b.managed_by = 'api' OR excluded.managed_by = 'config')
        RETURNING org_id`;
      if (changed.length) return this.record(writer, 'saved the budgets', before.definition, budgets);
      if ((await this.get(orgId)).managedBy !== owner) {
        throw conflict('managed_by_config', 'The budgets belong to the config file. Change them there.');
      }
    });
  }

  /** Hands the config file's budgets to the API. They stay in force, so that a truncated file lifts no cap. */
  async disown(orgId: string): Promise<boolean> {
    const handed = await this.db.sql`
      UPDATE budgets SET managed_by = 'api' WHERE org_id = ${orgId} AND managed_by = 'config' RETURNING org_id`;
    return handed.length > 0;
  }

  /** Gives the route's caps to each of `holders` that has none. The route keeps them only if it is one of them. */
  async renameRoute(writer: Writer, from: string, holders: string[]): Promise<void> {
    const { definition, managedBy } = await this.get(writer.orgId);
    const { [from]: caps, ...others } = definition.routes ?? {};
    if (!caps) return;
    const routes = { ...Object.fromEntries(holders.map((id) => [id, caps])), ...others };
    await this.save({ ...writer, owner: managedBy }, { ...definition, routes });
  }

  /** Warns of caps that name no known agent or route, since a mistyped name would cap nothing. */
  async warnings(orgId: string, budgets: BudgetSpec): Promise<Problem[]> {
    const problems: Problem[] = [];
    for (const scope of ['agent', 'route'] as const) {
      const named = Object.keys(budgets[`${scope}s`] ?? {});
      if (!named.length) continue;
      const known = await this.names.of(orgId, scope);
      for (const name of named.filter((name) => !known.has(name))) {
        problems.push({ path: [`${scope}s`, name], message: `there is no such ${scope}, so this caps nothing yet` });
      }
    }
    return problems;
  }

  private async record({ orgId, owner, actor }: Writer, detail: string, before: BudgetSpec, after: BudgetSpec) {
    await this.audit.record({ orgId, actor }, [{ kind: 'budgets', id: 'budgets', before, after }]);
    await this.log.note({ orgId, type: 'budgets.saved', actor, cause: owner }, detail);
  }
}
