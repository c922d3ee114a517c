import { Injectable } from '@nestjs/common';
import { Runners } from '#domain/fleet';
import { Projects } from '#domain/projects';
import { Requests, type Deferral, type Turn, type Work } from '#pipeline/agent-lock';
import { Database, sql } from '#platform/database';
import { Queues, timetable } from '#platform/queue';
import { BEADS } from '#rules';
import { storeOfBead } from '#sources/beads';

const STORE_AWAY: Deferral = 'store-away';

export const STORE_TIMES = timetable({
  waits: [
    { table: sql`store_offers`, column: sql`seen_at` },
    { table: sql`store_calls`, column: sql`expires_at`, keepSeconds: 60 },
  ],
});

/** Which runner has which store. An offer lasts while its runner keeps polling. */
@Injectable()
export class StoreOffers {
  constructor(
    private readonly db: Database,
    private readonly queues: Queues,
    private readonly runners: Runners,
    private readonly projects: Projects,
    private readonly requests: Requests,
  ) {}

  /** Of several runners, this always picks the same one, since a claim is atomic only within one copy of a store. */
  async runnerOf(orgId: string, store: string): Promise<string | undefined> {
    // The lock keeps a runner from coming back between this look and a request's deferral.
    const offers = await this.db.sql<{ runnerId: string; isLive: boolean }>`
      SELECT runner_id, ${this.isLive} AS is_live FROM store_offers
      WHERE org_id = ${orgId} AND store = ${store} ORDER BY runner_id FOR SHARE`;
    return offers.find(({ isLive }) => isLive)?.runnerId;
  }

  async renew(orgId: string, runnerId: string, stores: string[]): Promise<void> {
    const ofRunner = sql`org_id = ${orgId} AND runner_id = ${runnerId}`;
    const kept = await this.db.sql<{ isOffered: boolean }>`
      UPDATE store_offers SET seen_at = CASE WHEN store = ANY(${stores}) THEN now() ELSE 'epoch' END
      WHERE ${ofRunner} AND ${this.isLive} RETURNING store = ANY(${stores}) AS is_offered`;
    if (kept.filter(({ isOffered }) => isOffered).length === stores.length) return;
    await this.db.transaction(async () => {
      await this.db.sql`
        INSERT INTO store_offers (org_id, store, runner_id) SELECT ${orgId}, unnest(${stores}::text[]), ${runnerId}
        ON CONFLICT (org_id, store, runner_id) DO UPDATE SET seen_at = now()`;
      await this.resumeDeferred(orgId);
    });
  }

  private get isLive() {
    return sql`seen_at > now() - ${this.runners.times.staleSeconds} * interval '1 second'`;
  }

  private async resumeDeferred(orgId: string): Promise<void> {
    const deferred = await this.db.sql<{ itemKey: string }>`
      SELECT item_key FROM requests WHERE org_id = ${orgId} AND status IN ('waiting', 'held') AND deferred_for = ${STORE_AWAY}`;
    for (const { itemKey } of deferred) await this.requests.resume(orgId, itemKey);
    for (const { uid, provider } of await this.projects.list(orgId)) {
      if (provider === BEADS) this.queues.wake('poll', uid);
    }
  }

  /** Defers a request whose store has no runner. Its run could not claim the bead, and would keep the agent busy. */
  async obstacleTo({ request, item }: Turn<Work>) {
    const store = item && storeOfBead(item.key);
    return !store || (await this.runnerOf(request.orgId, store)) ? undefined : { defer: STORE_AWAY };
  }
}
