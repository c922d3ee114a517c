import { Injectable, Logger } from '@nestjs/common';
import { Database, sql } from '#platform/database';
import { EventLog } from '#platform/events';
import { notFound } from '#platform/http';
import { nameOfActor } from '#wording';
import { KnownNames } from '../known-names.js';
import { ROUTE_SERVED } from '../request-conditions.js';
import { Requests, type Instigator } from '../requests.js';
import { Rests } from '../rests/rests.js';

export const PAUSE_SCOPES = ['all', 'agent', 'route'] as const;

export interface PauseTarget {
  scope: (typeof PAUSE_SCOPES)[number];
  /** The agent's profile or the route's id. Empty for `all`. */
  name: string;
}

export interface Pause extends PauseTarget {
  actor: string;
  reason: string | null;
  pausedAt: Date;
  /** What people call the agent or route. */
  shownName: string;
}

/** A condition on the `requests q` of one line. Only the route's part depends on the request, so Postgres does not scan a paused line. */
export const isUnpaused = (orgId: string, profile: string) => sql`
  NOT EXISTS (SELECT FROM pauses WHERE org_id = ${orgId} AND (scope, name) IN (('all', ''), ('agent', ${profile})))
  AND NOT EXISTS (SELECT FROM pauses p WHERE p.org_id = ${orgId} AND p.scope = 'route' AND p.name = ${ROUTE_SERVED})`;

/** The same test as `isUnpaused`, for showing why. */
export function pausesOn(pauses: readonly Pause[], agentProfile: string | null, routeId: string | null): Pause[] {
  const names = { all: '', agent: agentProfile, route: routeId };
  return pauses.filter(({ scope, name }) => name === names[scope]);
}

/** The name to show for a row `p` that has a pause's `org_id`, `scope` and `name`. */
const SHOWN_NAME = sql`coalesce(
  (SELECT definition->>'name' FROM routes r WHERE p.scope = 'route' AND r.org_id = p.org_id AND r.id = p.name), p.name)`;

function sentence(
  actor: string,
  verb: string,
  { scope, shownName }: Pick<Pause, 'scope' | 'shownName'>,
  reason: string | null,
): string {
  return `${nameOfActor(actor)} ${verb} ${scope === 'all' ? 'everything' : `the ${scope} "${shownName}"`}${reason ? `: ${reason}` : ''}`;
}

export const describePause = (pause: Pause) => sentence(pause.actor, 'paused', pause, pause.reason);

/** A pause stops starts and nothing else: events are still routed, and their requests wait. */
@Injectable()
export class Pauses {
  private readonly logger = new Logger(Pauses.name);

  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly names: KnownNames,
    private readonly requests: Requests,
    private readonly rests: Rests,
  ) {}

  /** Lists the pause of everything first, then those of agents, then those of routes. */
  list(orgId: string): Promise<Pause[]> {
    return this.db.sql`
      SELECT scope, name, actor, reason, paused_at, ${SHOWN_NAME} AS shown_name FROM pauses p
      WHERE org_id = ${orgId} ORDER BY scope <> 'all', scope, name`;
  }

  /** Returns whether anything changed. Pausing again changes only the reason, when a new one is given. */
  pause(orgId: string, target: PauseTarget, reason: string | null, by: Instigator): Promise<boolean> {
    return this.db.transaction(async () => {
      await this.assertKnown(orgId, target);
      const changed = await this.db.sql`
        INSERT INTO pauses AS p (org_id, scope, name, actor, reason)
        VALUES (${orgId}, ${target.scope}, ${target.name}, ${by.actor}, ${reason})
        ON CONFLICT (org_id, scope, name) DO UPDATE SET actor = excluded.actor, reason = excluded.reason
        WHERE excluded.reason IS NOT NULL AND excluded.reason IS DISTINCT FROM p.reason
        RETURNING name`;
      if (changed.length) await this.record(orgId, 'paused', target, reason, by);
      return changed.length > 0;
    });
  }

  /** Lifts that one pause, and ends the rest of the agents that it names. Returns whether anything changed. */
  resume(orgId: string, target: PauseTarget, reason: string | null, by: Instigator): Promise<boolean> {
    const { scope, name } = target;
    return this.db.transaction(async () => {
      const lifted = await this.db.sql`
        DELETE FROM pauses WHERE org_id = ${orgId} AND scope = ${scope} AND name = ${name} RETURNING name`;
      // The pause of an agent or route that has since gone can still be lifted.
      if (lifted.length) await this.record(orgId, 'resumed', target, reason, by);
      else await this.assertKnown(orgId, target);
      const restsEnded = scope === 'route' ? 0 : await this.rests.end(orgId, scope === 'all' ? undefined : name, by);
      this.requests.wakeAfterCommit(sql`AND org_id = ${orgId}`);
      return lifted.length + restsEnded > 0;
    });
  }

  /** Gives the route's pause to each of `holders`. The route keeps it only if it is one of them. */
  async renameRoute(orgId: string, from: string, holders: string[]): Promise<void> {
    const isOfRoute = sql`org_id = ${orgId} AND scope = 'route' AND name = ${from}`;
    await this.db.sql`
      WITH moved AS (DELETE FROM pauses WHERE ${isOfRoute} AND name <> ALL(${holders}))
      INSERT INTO pauses (org_id, scope, name, actor, reason, paused_at)
      SELECT org_id, scope, holder, actor, reason, paused_at FROM pauses, unnest(${holders}::text[]) holder
      WHERE ${isOfRoute} ON CONFLICT DO NOTHING`;
  }

  private async assertKnown(orgId: string, { scope, name }: PauseTarget): Promise<void> {
    if (scope !== 'all' && !(await this.names.of(orgId, scope)).has(name)) throw notFound(scope, name);
  }

  private async record(
    orgId: string,
    verb: 'paused' | 'resumed',
    target: PauseTarget,
    reason: string | null,
    by: Instigator,
  ) {
    const shown = await this.db.one<Pick<Pause, 'scope' | 'shownName'>>`
      SELECT scope, ${SHOWN_NAME} AS shown_name
      FROM (VALUES (${orgId}::text, ${target.scope}::text, ${target.name}::text)) p (org_id, scope, name)`;
    const detail = sentence(by.actor, verb, shown, reason);
    const subject = target.scope === 'all' ? 'organization' : target.scope;
    await this.log.note({ ...by, orgId, type: `${subject}.${verb}` }, detail);
    this.db.afterCommit(() => this.logger.log(detail));
  }
}
