import { Injectable } from '@nestjs/common';
import { TOKENS_USED } from '#domain/runs';
import { andWhen, Database, sql } from '#platform/database';
import type { BudgetSpec, DailyCaps } from '#rules';

export const SPENDER_SCOPES = ['organization', 'agent', 'route'] as const;

/** Whose runs a daily cap counts. */
export interface Spender {
  scope: (typeof SPENDER_SCOPES)[number];
  /** Null for the organization. */
  name: string | null;
}

export interface Spent {
  runs: number;
  tokens: number;
  dollars: number;
}

const DAY_AGO = sql`now() - interval '24 hours'`;

/** Usage counts from a run's end, when it becomes known, so even a run longer than a day is counted. */
const spentBy = (scope: Spender['scope']) => sql`
  count(*) FILTER (WHERE created_at > ${DAY_AGO} ${andWhen(scope === 'route' || undefined, sql`route_id IS NOT NULL`)}) AS runs,
  coalesce(sum(${TOKENS_USED}) FILTER (WHERE ended_at > ${DAY_AGO}), 0)::float8 AS tokens,
  coalesce(sum((usage->>'costUsd')::numeric) FILTER (WHERE ended_at > ${DAY_AGO}), 0)::float8 AS dollars`;

/** Beginning and ending both update a run, so the indexes on `updated_at` find all that count. */
const recentRuns = (orgId: string) => sql`runs WHERE org_id = ${orgId} AND updated_at > ${DAY_AGO}`;

/** A route pays for its workflow's steps, its fixes and its reviews, though they do not count as its runs. */
const NAME_OF = { agent: sql`agent_profile`, route: sql`coalesce(route_id, trigger->>'onBehalfOfRoute')` };

export function capsOf(budgets: BudgetSpec, { scope, name }: Spender): DailyCaps {
  if (scope === 'organization') return budgets.organization ?? {};
  const byName = budgets[`${scope}s`] ?? {};
  return (name !== null && Object.hasOwn(byName, name) && byName[name]) || {};
}

/** What the last 24 hours have used, counted from the runs themselves. */
@Injectable()
export class Spending {
  constructor(private readonly db: Database) {}

  of(orgId: string, { scope, name }: Spender): Promise<Spent> {
    const theirs = scope === 'organization' ? sql`true` : sql`${NAME_OF[scope]} = ${name}`;
    return this.db.one`SELECT ${spentBy(scope)} FROM ${recentRuns(orgId)} AND ${theirs}`;
  }

  /** The organization, then each agent and route that has run or has a cap. */
  async all(orgId: string, budgets: BudgetSpec): Promise<(Spender & Spent)[]> {
    const organization: Spender = { scope: 'organization', name: null };
    const all = [{ ...organization, ...(await this.of(orgId, organization)) }];
    for (const scope of ['agent', 'route'] as const) {
      const rows = await this.db.sql<Spent & { name: string }>`
        SELECT ${NAME_OF[scope]} AS name, ${spentBy(scope)} FROM ${recentRuns(orgId)} AND ${NAME_OF[scope]} IS NOT NULL GROUP BY 1`;
      const spent = new Map(rows.map((row) => [row.name, row]));
      for (const name of [...new Set([...spent.keys(), ...Object.keys(budgets[`${scope}s`] ?? {})])].sort()) {
        all.push({ scope, name, runs: 0, tokens: 0, dollars: 0, ...spent.get(name) });
      }
    }
    return all;
  }
}
