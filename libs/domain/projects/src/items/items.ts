import { Injectable } from '@nestjs/common';
import { andWhen, Database, json, retention, sql, type Sql } from '#platform/database';
import { Hook } from '#platform/events';
import type { Item } from '#rules';
import type { ItemAddress, Source } from '#sources/port';
import type { Project } from '../project.entity.js';
import { formerRefsAfter, idsOfItemsCalled, idsOfItemsMeant, NUMBER_PART } from './item-refs.js';
import type { StoredItem } from './stored-item.entity.js';

/** The run that set an item's marker, and the runs that wrote the item or changed a fact of it. */
const runsNamedBy = (marker: Sql, authorship: Sql) => sql`
  unnest(ARRAY[${marker}->>'runId', ${authorship}->'author'->'run'->>'id']
    || ARRAY(SELECT value->'run'->>'id' FROM jsonb_each(${authorship}->'facts')))`;

export const ITEM_RETENTION = retention({
  keeps: ({ orgId }) => [
    sql`SELECT ${runsNamedBy(sql`marker`, sql`authorship`)} FROM items WHERE org_id = ${orgId}`,
    // An event that is yet to be routed has its own copy of both, and may be a run's own change.
    sql`SELECT ${runsNamedBy(sql`data->'marker'`, sql`data->'authorship'`)} FROM events WHERE org_id = ${orgId} AND decision IS NULL`,
    sql`SELECT data->'own'->>'runId' FROM events WHERE org_id = ${orgId} AND decision IS NULL`,
  ],
});

/** What an observation leaves in an item's row. */
export type ItemWrite = Pick<
  StoredItem,
  'key' | 'watched' | 'snapshot' | 'revision' | 'marker' | 'authorship' | 'heard' | 'trackerUpdatedAt'
>;

export type ObservedItem = Pick<StoredItem, 'id' | 'key' | 'watched' | 'snapshot'>;

@Injectable()
export class Items {
  /** A read found these items changed, or gone. They are locked. */
  readonly observed = new Hook<{ orgId: string; items: ObservedItem[] }>();

  constructor(private readonly db: Database) {}

  /** Draw a stamp before reading the tracker. */
  async nextStamp(): Promise<number> {
    return (await this.db.one<{ stamp: number }>`SELECT nextval('stamps') AS stamp`).stamp;
  }

  get(id: number): Promise<StoredItem> {
    return this.db.one`SELECT * FROM items WHERE id = ${id}`;
  }

  /** Newest row first. */
  search(
    projectUid: string,
    { search, kind }: { search?: string; kind?: Item['kind'] },
    beforeId: number | undefined,
    limit: number,
  ) {
    const searched = sql`lower(concat_ws(' ', snapshot->>'ref', snapshot->>'title', snapshot->>'labels'))`;
    return this.db.sql<Pick<StoredItem, 'id' | 'snapshot'>>`
      SELECT id, snapshot FROM items WHERE project_uid = ${projectUid}
        ${andWhen(search, sql`strpos(${searched}, lower(${search?.trim()})) > 0`)}
        ${andWhen(kind, sql`snapshot->>'kind' = ${kind}`)}
        ${andWhen(beforeId, sql`id < ${beforeId}`)}
      ORDER BY id DESC LIMIT ${limit}`;
  }

  lock(id: number): Promise<StoredItem> {
    return this.db.one`SELECT * FROM items WHERE id = ${id} FOR NO KEY UPDATE`;
  }

  /** The caller holds the project's lock, so that two transactions that lock several items cannot deadlock. */
  lockRoutingState(ids: readonly number[]): Promise<Pick<StoredItem, 'id' | 'key' | 'shadowed' | 'drops'>[]> {
    return this.db.sql`SELECT id, key, shadowed, drops FROM items WHERE id = ANY(${ids}) ORDER BY id FOR NO KEY UPDATE`;
  }

  /** Locks a page of the watched items in a range of ids, oldest first. */
  lockWatched(projectUid: string, afterId: number, lastId: number, limit: number): Promise<StoredItem[]> {
    return this.db.sql`
      SELECT * FROM items WHERE project_uid = ${projectUid} AND watched AND id > ${afterId} AND id <= ${lastId}
      ORDER BY id LIMIT ${limit} FOR NO KEY UPDATE`;
  }

  async lockWatchedAmong(ids: readonly number[]): Promise<StoredItem[]> {
    if (!ids.length) return [];
    return this.db.sql`SELECT * FROM items WHERE id = ANY(${ids}) AND watched ORDER BY id FOR NO KEY UPDATE`;
  }

  /** Returns the row of an item that someone posted an event about, creating it if needed. A stored snapshot is left as it is. */
  ensure({ orgId, uid }: Project, key: string, snapshot: Item): Promise<StoredItem> {
    return this.db.one`
      INSERT INTO items (org_id, project_uid, key, watched, snapshot) VALUES (${orgId}, ${uid}, ${key}, false, ${json(snapshot)})
      ON CONFLICT (project_uid, key) DO UPDATE SET key = excluded.key RETURNING *`;
  }

  /**
   * Returns the ids of the stored items by key. With `bases`, an item that has a row is stored only if its `changedStamp`
   * is still the one given for its key.
   */
  async storeObserved(
    { orgId, uid }: Pick<Project, 'orgId' | 'uid'>,
    writes: readonly ItemWrite[],
    read: { stamp: number; isPoll: boolean },
    bases?: Record<string, number | undefined>,
  ) {
    const rows = await this.db.sql<Pick<StoredItem, 'id' | 'key'>>`
      INSERT INTO items AS i
        (org_id, project_uid, key, watched, snapshot, revision, marker, authorship, heard,
         tracker_updated_at, changed_stamp, read_stamp, off_poll_stamp)
      SELECT ${orgId}, ${uid}, key, watched, snapshot, revision, marker, authorship, heard,
        "trackerUpdatedAt", nextval('stamps'), ${read.stamp},
        CASE WHEN ${read.isPoll} THEN 0 ELSE currval('stamps') END
      FROM jsonb_to_recordset(${json(writes)}) AS w (
        key text, watched boolean, snapshot jsonb, revision integer, marker jsonb, authorship jsonb, heard jsonb,
        "trackerUpdatedAt" timestamptz)
      ON CONFLICT (project_uid, key) DO UPDATE SET
        watched = excluded.watched, snapshot = excluded.snapshot, revision = excluded.revision, marker = excluded.marker,
        authorship = excluded.authorship, heard = excluded.heard,
        former_refs = ${formerRefsAfter(sql`excluded.snapshot->>'ref'`)},
        tracker_updated_at = excluded.tracker_updated_at, changed_stamp = excluded.changed_stamp,
        read_stamp = greatest(i.read_stamp, excluded.read_stamp),
        off_poll_stamp = greatest(i.off_poll_stamp, excluded.off_poll_stamp)
      WHERE ${!bases}::boolean OR i.changed_stamp = (${json(bases)}->>i.key)::bigint
      RETURNING id, key`;
    const ids = new Map(rows.map(({ id, key }) => [key, id]));
    const stored = writes.filter(({ key }) => ids.has(key));
    await this.observed.emit({ orgId, items: stored.map((write) => ({ ...write, id: ids.get(write.key)! })) });
    return ids;
  }

  async noteRead(projectUid: string, key: string, stamp: number, rereadAfterEffect: boolean): Promise<void> {
    await this.db.write`
      UPDATE items SET read_stamp = greatest(read_stamp, ${stamp}), reread_after_effect = reread_after_effect OR ${rereadAfterEffect}
      WHERE project_uid = ${projectUid} AND key = ${key}`;
  }

  /** Stores the item after one of our own writes. It makes no revision, and any read that began earlier is repeated. */
  async storeWritten({ id, snapshot, marker, authorship }: StoredItem): Promise<void> {
    await this.db.write`
      UPDATE items SET snapshot = ${json(snapshot)}, marker = ${json(marker)}, authorship = ${json(authorship)},
        reread_after_effect = false,
        changed_stamp = s.stamp, off_poll_stamp = s.stamp
      FROM nextval('stamps') AS s (stamp) WHERE id = ${id}`;
  }

  /** The items' history is read again when a route next wants them. Cards are left alone, since they have no history to read. */
  async forgetAuthorship(ids: Sql): Promise<void> {
    await this.db.sql`UPDATE items SET authorship = NULL WHERE snapshot->>'provider' <> 'board' AND id IN (${ids})`;
  }

  async storeShadowed(id: number, shadowed: readonly string[]): Promise<void> {
    await this.db.sql`UPDATE items SET shadowed = ${shadowed} WHERE id = ${id}`;
  }

  /** The caller holds the items' locks. */
  async storeDrops(items: readonly Pick<StoredItem, 'id' | 'drops'>[]): Promise<void> {
    await this.db.sql`
      UPDATE items SET drops = d.drops FROM jsonb_to_recordset(${json(items)}) AS d (id bigint, drops jsonb)
      WHERE items.id = d.id AND items.id = ANY(${items.map(({ id }) => id)})`;
  }

  /** The caller holds the item's lock. */
  forgetDrop({ id, drops }: StoredItem, routeId: string): Promise<void> {
    return this.storeDrops([{ id, drops: drops.filter((drop) => drop.routeId !== routeId) }]);
  }

  async renameRoute(projectUid: string, from: string, to: string): Promise<void> {
    const renamed = json({ routeId: to });
    await this.db.sql`
      UPDATE items SET shadowed = array_replace(shadowed, ${from}, ${to}),
        marker = CASE WHEN marker->>'routeId' = ${from} THEN marker || ${renamed}::jsonb ELSE marker END,
        drops = (
          SELECT coalesce(jsonb_agg(CASE WHEN d->>'routeId' = ${from} THEN d || ${renamed}::jsonb ELSE d END), '[]')
          FROM jsonb_array_elements(drops) d)
      WHERE project_uid = ${projectUid}
        AND (${from} = ANY(shadowed) OR marker->>'routeId' = ${from} OR drops @> ${json([{ routeId: from }])}::jsonb)`;
  }

  changedAfter(projectUid: string, stamp: number): Promise<ItemAddress[]> {
    return this.db.sql`
      SELECT key, snapshot->>'kind' AS kind FROM items
      WHERE project_uid = ${projectUid} AND watched AND changed_stamp > ${stamp} ORDER BY changed_stamp`;
  }

  async changedSinceLastPoll({ uid, polledStamp }: Project): Promise<boolean> {
    const found = await this.db
      .sql`SELECT FROM items WHERE project_uid = ${uid} AND off_poll_stamp > ${polledStamp} LIMIT 1`;
    return found.length > 0;
  }

  /** Records that the poll which began at `stamp` has listed these items. One that was read since needs no record. */
  async noteListed(projectUid: string, keys: readonly string[], stamp: number): Promise<void> {
    await this.db.sql`
      UPDATE items SET listed_stamp = ${stamp} WHERE project_uid = ${projectUid} AND key = ANY(${keys}) AND read_stamp < ${stamp}`;
  }

  /** The open items that were neither listed nor read since `stamp`. A write of ours does not show that an item is still open. */
  openUnseenSince(projectUid: string, stamp: number): Promise<ItemAddress[]> {
    return this.db.sql`
      SELECT key, snapshot->>'kind' AS kind FROM items
      WHERE project_uid = ${projectUid} AND watched AND snapshot->'isClosed' = 'false'
        AND greatest(listed_stamp, read_stamp) < ${stamp}`;
  }

  openPulls(projectUid: string): Promise<{ key: string; headSha: string }[]> {
    return this.db.sql`
      SELECT key, snapshot->>'headSha' AS head_sha FROM items
      WHERE project_uid = ${projectUid} AND watched AND snapshot->'isClosed' = 'false' AND snapshot->>'kind' = 'pull_request'`;
  }

  /** The pull requests that these runs' agents opened under their own accounts. */
  pullsOpenedBy(
    orgId: string,
    runIds: readonly string[],
  ): Promise<{ repository: string; number: number; projectId: string }[]> {
    return this.db.sql`
      SELECT snapshot->>'repository' AS repository, snapshot->'number' AS number, snapshot->>'projectId' AS project_id FROM items
      WHERE org_id = ${orgId} AND authorship->'author'->'run'->>'id' = ANY(${runIds}) AND snapshot->>'kind' = 'pull_request'`;
  }

  /** Searches all of the organization's projects, watched items first. A ref from before a rename or a move finds its item too. */
  byRef(orgId: string, ref: string): Promise<StoredItem[]> {
    return this.db.sql`
      SELECT * FROM items WHERE id = ANY(ARRAY(${idsOfItemsCalled(orgId, ref)})) ORDER BY watched DESC, id`;
  }

  /** Like `byRef`, for what a person typed, which may also be a short ref or a URL. */
  meantBy(orgId: string, typed: string): Promise<StoredItem[]> {
    return this.db.sql`
      SELECT * FROM items WHERE id = ANY(ARRAY(${idsOfItemsMeant(orgId, typed)})) ORDER BY watched DESC, id`;
  }

  /** The items that the project's tracker showed most recently. */
  lastObserved(projectUid: string, limit: number): Promise<StoredItem[]> {
    return this.db.sql`
      SELECT * FROM items WHERE project_uid = ${projectUid} AND tracker_updated_at IS NOT NULL
      ORDER BY watched DESC, changed_stamp DESC LIMIT ${limit}`;
  }

  /** Gives the watched items their source's present names. It makes no revision. The caller holds the project's lock. */
  async followRename(projectUid: string, { name, formerNames }: Source): Promise<void> {
    const ref = sql`(${name}::text || substring(i.snapshot->>'ref' FROM ${NUMBER_PART}::text))`;
    const isInItsRepository = sql`starts_with(i.snapshot->>'ref', (i.snapshot->>'repository') || '#')`;
    await this.db.sql`
      UPDATE items i SET former_refs = ${formerRefsAfter(ref)},
        snapshot = snapshot || jsonb_build_object('ref', ${ref})
          || CASE WHEN ${isInItsRepository} THEN ${json({ repository: name, formerRepositories: formerNames })}::jsonb ELSE '{}' END
      WHERE project_uid = ${projectUid} AND watched`;
  }

  async labelsIn(projectUid: string): Promise<string[]> {
    const rows = await this.db.sql<{ label: string }>`
      SELECT DISTINCT jsonb_array_elements_text(snapshot->'labels') AS label FROM items WHERE project_uid = ${projectUid} AND watched`;
    return rows.map(({ label }) => label);
  }

  async countOpen(projectUid: string): Promise<number> {
    const { count } = await this.db.one<{ count: number }>`
      SELECT count(*) FROM items WHERE project_uid = ${projectUid} AND watched AND snapshot->'isClosed' = 'false'`;
    return count;
  }

  async unwatch(projectUid: string, key: string): Promise<StoredItem | undefined> {
    const [item] = await this.db.sql<StoredItem>`
      UPDATE items SET watched = false, changed_stamp = nextval('stamps')
      WHERE project_uid = ${projectUid} AND key = ${key} AND watched RETURNING *`;
    if (item) await this.observed.emit({ orgId: item.orgId, items: [item] });
    return item;
  }

  async unwatchAll(projectUid: string): Promise<void> {
    await this.db.sql`UPDATE items SET watched = false WHERE project_uid = ${projectUid} AND watched`;
    await this.db.sql`DELETE FROM item_reads WHERE project_uid = ${projectUid}`;
  }
}
