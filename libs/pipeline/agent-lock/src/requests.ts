import { Injectable, Logger } from '@nestjs/common';
import { Agents } from '#domain/fleet';
import type { RenameScope, RouteRename } from '#domain/runs';
import { andWhen, chunks, Database, json, sql, type Sql } from '#platform/database';
import { EventLog, Hook, type Decision, type NewEvent } from '#platform/events';
import { conflict, notFound } from '#platform/http';
import { Queues } from '#platform/queue';
import { targetOf, type EventType, type Route } from '#rules';
import { draftRequest, loginOf, type NewRequest } from './new-request.js';
import { IS_FOR_ANY_AGENT } from './request-conditions.js';
import type { Deferral, Hold, Work, WorkRequest } from './request.entity.js';

/** A change of many requests takes this many in each transaction, so that other work is served in between. */
export const REQUESTS_AT_A_TIME = 400;

export const IS_OPEN = sql`status IN ('waiting', 'held')`;

/**
 * The same as `IS_OPEN`, for a statement that names requests by their ids or items. The lines' indexes do not fit this wording.
 * Otherwise Postgres would read one of them whole whenever its statistics date from a time when the lines were empty.
 */
export const IS_STILL_OPEN = sql`status NOT IN ('started', 'dropped')`;

/** A request's status as people see it. A parked request is stored as waiting or held, and has that status again once it is unparked. */
export const SHOWN_STATUS = sql`CASE WHEN parked_at IS NULL THEN status ELSE 'parked' END`;

export const UNTRUSTED = 'untrusted';

/** A request that names only a runner waits in the line of each of its agents. */
const SHARED_LINES = sql`
  SELECT org_id, item_key, profile AS agent_profile FROM requests JOIN agent_offers USING (org_id, runner_id)
  WHERE status = 'waiting' AND ${IS_FOR_ANY_AGENT}`;

const lineKey = (orgId: string, profile: string) => `${orgId}/${profile}`;

/** Who asked for a change to a request, and through what. */
export interface Instigator {
  actor: string;
  cause: string;
}

/** What a person saw of a held request, as far as they say. */
interface Shown {
  heldFor?: string | undefined;
  textHash?: string | undefined;
}

type Moved = Pick<WorkRequest, 'id' | 'orgId' | 'agentProfile' | 'routeId' | 'projectId' | 'itemId' | 'ref' | 'depth'>;

function eventOf(request: Moved, type: EventType, detail: string, { actor, cause }: Instigator): NewEvent {
  const { id, orgId, routeId, projectId, itemId, ref, depth } = request;
  const decision: Decision = { outcome: 'noted', detail, requestId: id, ...(routeId && { routeId }) };
  return { actor, cause, type, orgId, projectId, itemId, ref, depth, decision };
}

/** Makes every change to a request except starting it. Each change wakes the line that it affects. */
@Injectable()
export class Requests {
  /** A person has released this one request, having read the text with that hash. A subscriber may refuse by throwing. */
  readonly released = new Hook<{ request: WorkRequest; textHash: string | undefined }>();
  /** These requests will never start. */
  readonly dropped = new Hook<{ ids: string[]; reason: string; by: Instigator }>();
  /** A person is about to release or drop all requests of some kind in this organization. No transaction is open. */
  readonly choosingAll = new Hook<{ orgId: string }>();
  private readonly logger = new Logger(Requests.name);

  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly queues: Queues,
    private readonly agents: Agents,
  ) {}

  async get<Kind extends Work>(orgId: string, id: string): Promise<WorkRequest<Kind>> {
    const [request] = await this.db.sql<
      WorkRequest<Kind>
    >`SELECT * FROM requests WHERE org_id = ${orgId} AND id = ${id}`;
    if (!request) throw notFound('request', id);
    return request;
  }

  /** The caller holds the items' locks. */
  openFor<Kind extends Work>(itemIds: readonly number[]): Promise<WorkRequest<Kind>[]> {
    return this.db.sql`SELECT * FROM requests WHERE item_id = ANY(${itemIds}) AND ${IS_STILL_OPEN} FOR NO KEY UPDATE`;
  }

  async retryOf(runId: string): Promise<WorkRequest | undefined> {
    return (
      await this.db.sql<WorkRequest>`SELECT * FROM requests WHERE retry_of = ${runId} AND status <> 'dropped'`
    )[0];
  }

  async add<Kind extends Work>(fields: NewRequest & { work: Kind }): Promise<WorkRequest<Kind>> {
    const request = draftRequest(fields);
    await this.store([request]);
    return request;
  }

  /** Stores the drafts in their order, and fills in their agents and places. `heldBy` is named in the events of the held ones. */
  async store(drafts: readonly WorkRequest[], heldBy?: Instigator): Promise<void> {
    const profiles = new Map<string, string | null>();
    for (const draft of drafts) {
      const { orgId, agentLogin: login } = draft;
      if (!login) continue;
      const key = lineKey(orgId, login);
      if (!profiles.has(key)) profiles.set(key, await this.agents.profileOfLogin(orgId, login));
      draft.agentProfile = profiles.get(key) ?? null;
    }
    for (const chunk of chunks(drafts)) {
      const rows = await this.db.sql<Pick<WorkRequest, 'place' | 'createdAt'>>`
        INSERT INTO requests (id, org_id, status, hold_code, reason, priority, agent_profile, agent_login, runner_id, route_id,
          project_id, item_id, item_key, ref, title, event_id, depth, work, retry_of, waived)
        SELECT * FROM jsonb_to_recordset(${json(chunk)}) AS r (
          id text, "orgId" text, status text, "holdCode" text, reason text, priority integer, "agentProfile" text,
          "agentLogin" text, "runnerId" text, "routeId" text, "projectId" text, "itemId" bigint, "itemKey" text, ref text,
          title text, "eventId" bigint, depth integer, work jsonb, "retryOf" text, waived text[])
        RETURNING place, created_at`;
      chunk.forEach((draft, index) => Object.assign(draft, rows[index]));
    }
    this.wake(drafts.filter(({ status }) => status === 'waiting'));

    const held = drafts.filter(({ status }) => status === 'held');
    if (!heldBy) return;
    await this.log.append(held.map((request) => eventOf(request, 'request.held', request.reason ?? '', heldBy)));
    for (const reason of new Set(held.map(({ reason }) => reason)))
      this.warnOfHold(held.filter((request) => request.reason === reason).length, reason);
  }

  /** Stores a request that a repeated trigger was merged into. It keeps its place. */
  async update({ id, title, depth, work }: WorkRequest): Promise<void> {
    await this.db.sql`UPDATE requests SET title = ${title}, depth = ${depth}, work = ${json(work)} WHERE id = ${id}`;
  }

  /** Makes the request subject again to a hold that a person had lifted. */
  async withdrawWaiver(request: WorkRequest, code: string): Promise<void> {
    request.waived = request.waived.filter((waived) => waived !== code);
    await this.db.sql`UPDATE requests SET waived = array_remove(waived, ${code}::text) WHERE id = ${request.id}`;
  }

  /** The ids of the routes that have open requests. */
  async routesAwaited(orgId: string): Promise<Set<string>> {
    const rows = await this.db.sql<{ routeId: string }>`
      SELECT DISTINCT route_id FROM requests WHERE org_id = ${orgId} AND ${IS_OPEN} AND route_id IS NOT NULL`;
    return new Set(rows.map(({ routeId }) => routeId));
  }

  /** Whether a request of one of these routes was dropped for this reason. */
  async wasAnyDropped(orgId: string, routeIds: string[], reason: string): Promise<boolean> {
    const found = await this.db.sql`
      SELECT FROM requests WHERE org_id = ${orgId} AND status = 'dropped' AND route_id = ANY(${routeIds}) AND reason = ${reason} LIMIT 1`;
    return found.length > 0;
  }

  /** Gives a page of open requests, or the one with this id, their routes' targets and priorities. Returns whether that was the last. */
  async retarget(orgId: string, routes: Pick<Route, 'id' | 'target' | 'priority'>[], id?: string): Promise<boolean> {
    const wanted = new Map<string, unknown[]>();
    for (const route of routes) {
      const target = targetOf(route);
      const login = loginOf(target);
      const profile = login ? await this.agents.profileOfLogin(orgId, login) : target.profile;
      wanted.set(route.id, [profile, login, route.priority]);
    }
    const ofItsRoute = sql`(${json(Object.fromEntries(wanted))}->route_id)`;
    const differs = sql`jsonb_build_array(agent_profile, agent_login, priority) <> ${ofItsRoute}`;
    const ids = id ? [id] : await this.idsInLine(orgId, differs, REQUESTS_AT_A_TIME);
    this.wake(
      await this.db.sql`
        UPDATE requests SET (agent_profile, agent_login, priority) = (
          SELECT wanted->>0, wanted->>1, (wanted->>2)::integer FROM (SELECT ${ofItsRoute} AS wanted) route)
        WHERE id = ANY(${ids}) AND ${IS_STILL_OPEN} AND ${differs} RETURNING org_id, agent_profile`,
    );
    return ids.length < REQUESTS_AT_A_TIME;
  }

  /** Renames the route of one item's requests, or of a page of requests, and returns how many. */
  async renameRoute({ orgId, projectId, fromId, toId }: RouteRename, { itemId, limit }: RenameScope): Promise<number> {
    const renamed = await this.db.sql`
      UPDATE requests SET route_id = ${toId} WHERE id = ANY(ARRAY(
        SELECT id FROM requests WHERE org_id = ${orgId} AND route_id = ${fromId} AND project_id = ${projectId}
          ${andWhen(itemId, sql`item_id = ${itemId}`)} LIMIT ${limit}))
      RETURNING true`;
    return renamed.length;
  }

  async renameRouteOfOpen({ fromId, toId }: RouteRename, itemIds: readonly number[]): Promise<number> {
    const renamed = await this.db.sql`
      UPDATE requests SET route_id = ${toId} WHERE item_id = ANY(${itemIds}) AND ${IS_STILL_OPEN} AND route_id = ${fromId}
      RETURNING true`;
    return renamed.length;
  }

  /** Renames the route on whose behalf open requests work. */
  async renameRouteServed({ orgId, projectId, fromId, toId }: RouteRename): Promise<void> {
    await this.db.sql`
      UPDATE requests SET work = jsonb_set(
        jsonb_set(work, '{onBehalfOfRoute}', to_jsonb(${toId}::text)), '{trigger,onBehalfOfRoute}', to_jsonb(${toId}::text))
      WHERE org_id = ${orgId} AND ${IS_OPEN} AND route_id IS NULL AND project_id = ${projectId} AND work->>'onBehalfOfRoute' = ${fromId}`;
  }

  /** The request of this route's last run on the item, or else the last request that it made for the item. */
  async latestOf<Kind extends Work>(
    orgId: string,
    itemId: number,
    routeId: string,
  ): Promise<WorkRequest<Kind> | undefined> {
    const [latest] = await this.db.sql<WorkRequest<Kind>>`
      SELECT * FROM requests WHERE org_id = ${orgId} AND item_id = ${itemId} AND route_id = ${routeId}
      ORDER BY status = 'started' DESC, place DESC LIMIT 1`;
    return latest;
  }

  /** Gives a project's open requests their items' present refs. */
  async followRefs(projectUid: string): Promise<void> {
    await this.db.sql`
      UPDATE requests q SET ref = i.snapshot->>'ref' FROM items i
      WHERE i.id = q.item_id AND i.project_uid = ${projectUid} AND i.watched AND ${IS_STILL_OPEN}`;
  }

  /** Points the requests that name a login at whichever agent has it now. */
  async followLogins(orgId?: string): Promise<void> {
    const logins = await this.db.sql<{ orgId: string; agentLogin: string }>`
      SELECT DISTINCT org_id, agent_login FROM requests
      WHERE agent_login IS NOT NULL AND ${IS_OPEN} ${andWhen(orgId, sql`org_id = ${orgId}`)}`;
    for (const { orgId, agentLogin } of logins) {
      const profile = await this.agents.profileOfLogin(orgId, agentLogin);
      await this.db.sql`
        UPDATE requests SET agent_profile = ${profile}
        WHERE org_id = ${orgId} AND agent_login = ${agentLogin} AND ${IS_OPEN} AND agent_profile IS DISTINCT FROM ${profile}`;
    }
  }

  async hold(ids: readonly string[], { code, reason }: Hold, by: Instigator): Promise<void> {
    const set = sql`status = 'held', hold_code = ${code}, reason = ${reason}`;
    const held = await this.move(
      set,
      sql`id = ANY(${ids}) AND ${IS_STILL_OPEN} AND status <> 'held'`,
      'request.held',
      reason,
      by,
    );
    if (held.length) this.warnOfHold(held.length, reason);
  }

  /** Releases a held request. It begins a new chain, since a person asked for it. */
  release(orgId: string, id: string, by: Instigator, { heldFor, textHash }: Shown): Promise<void> {
    return this.db.transaction(async () => {
      const count = await this.releaseWhere(sql`org_id = ${orgId} AND id = ${id}`, by);
      const request = await this.get(orgId, id);
      if (!count) throw conflict('not_held', `The request is not held: it is ${request.status}.`);
      if (heldFor && heldFor !== request.waived.at(-1))
        throw conflict('hold_changed', 'The request is now held for another reason, so it was not released.');
      await this.released.emit({ request, textHash });
    });
  }

  /** Releases what is held now, in the order of the lines and a page to a transaction, and returns how many. */
  async releaseAll(orgId: string, routeId: string | undefined, by: Instigator): Promise<number> {
    // Work from a stranger is released one request at a time, never along with a backlog.
    const which = sql`hold_code <> ${UNTRUSTED} AND parked_at IS NULL ${andWhen(routeId, sql`route_id = ${routeId}`)}`;
    await this.choosingAll.emit({ orgId });
    let released = 0;
    for (const ids of chunks(await this.idsInLine(orgId, sql`status = 'held' AND ${which}`), REQUESTS_AT_A_TIME))
      released += await this.releaseWhere(sql`id = ANY(${ids}) AND ${which}`, by);
    return released;
  }

  /** The ids of the open requests `q` that fit, by priority and then age. */
  async idsInLine(orgId: string, condition: Sql, limit: number | null = null): Promise<string[]> {
    const { ids } = await this.db.one<{ ids: string[] }>`
      SELECT to_json(ARRAY(SELECT id FROM requests q WHERE org_id = ${orgId} AND ${IS_OPEN} AND ${condition}
        ORDER BY priority DESC, place LIMIT ${limit})) AS ids`;
    return ids;
  }

  async defer(id: string, deferral: Deferral): Promise<void> {
    await this.db.sql`UPDATE requests SET deferred_for = ${deferral} WHERE id = ${id}`;
  }

  /** Gives another turn to the first `mostPerLine` requests of each line that have this deferral, or to all of them for null. */
  async resumeFirst(orgId: string, deferral: Deferral, mostPerLine: number | null): Promise<void> {
    this.wake(
      await this.db.sql`
        UPDATE requests SET deferred_for = NULL WHERE id IN (
          SELECT id FROM (
            SELECT id, row_number() OVER (PARTITION BY agent_profile, runner_id ORDER BY place) AS nth FROM requests
            WHERE org_id = ${orgId} AND status = 'waiting' AND deferred_for = ${deferral}) deferred
          WHERE nth <= coalesce(${mostPerLine}, nth))
        RETURNING org_id, agent_profile`,
    );
  }

  /** Gives the item's deferred requests another turn. Call it once what they waited for is known. */
  async resume(orgId: string, itemKey: string): Promise<void> {
    this.wake(
      await this.db.sql`
        UPDATE requests SET deferred_for = NULL
        WHERE org_id = ${orgId} AND item_key = ${itemKey} AND ${IS_OPEN} AND deferred_for IS NOT NULL
        RETURNING org_id, agent_profile`,
    );
  }

  /** Returns how many were still open. */
  async drop(orgId: string, which: { id: string } | { ids: string[] }, reason: string, by: Instigator) {
    const where = sql`org_id = ${orgId} AND ${IS_STILL_OPEN} AND id = ANY(${'id' in which ? [which.id] : which.ids})`;
    const dropped = await this.db.transaction(async () => {
      const moved = await this.move(sql`status = 'dropped', reason = ${reason}`, where, 'request.dropped', reason, by);
      if (moved.length) await this.dropped.emit({ ids: moved.map(({ id }) => id), reason, by });
      return moved;
    });
    this.db.afterCommit(() =>
      dropped.forEach(({ id, ref }) =>
        this.logger.log(`dropped ${id} (${ref ?? 'manual'}): ${reason}`, { requestId: id }),
      ),
    );
    return dropped.length;
  }

  wake(requests: readonly Pick<WorkRequest, 'orgId' | 'agentProfile'>[]): void {
    for (const { orgId, agentProfile } of requests) {
      if (agentProfile) this.queues.wake('agent-lock', lineKey(orgId, agentProfile));
    }
    const withoutAgent = requests.find(({ agentProfile }) => !agentProfile);
    if (withoutAgent) this.wakeAfterCommit(sql`AND org_id = ${withoutAgent.orgId}`);
  }

  /** Wakes the lines that have such a request waiting. */
  async wakeLines(andCondition: Sql): Promise<void> {
    this.wake(
      await this.db.sql`
        SELECT org_id, agent_profile FROM requests WHERE status = 'waiting' AND agent_profile IS NOT NULL ${andCondition}
        UNION SELECT org_id, agent_profile FROM (${SHARED_LINES}) q WHERE true ${andCondition}`,
    );
  }

  /**
   * Steps through the index from one line to the next, so that a long line costs no more than a short one.
   * A full agent's line is left alone, so that a fleet with a backlog makes no jobs while it works.
   */
  async wakeEveryLine(): Promise<void> {
    const firstLine = (andCondition: Sql) => sql`
      SELECT org_id, agent_profile FROM requests WHERE status = 'waiting' AND agent_profile IS NOT NULL ${andCondition}
      ORDER BY org_id, agent_profile LIMIT 1`;
    const afterLast = sql`AND (org_id, agent_profile) > (lines.org_id, lines.agent_profile)`;
    this.wake(
      await this.db.sql`
        WITH RECURSIVE lines AS ((${firstLine(sql``)}) UNION ALL SELECT later.* FROM lines, LATERAL (${firstLine(afterLast)}) later)
        SELECT * FROM (SELECT * FROM lines UNION SELECT org_id, agent_profile FROM (${SHARED_LINES}) q) l
        WHERE (
          (SELECT count(*) FROM runs r
           WHERE r.org_id = l.org_id AND r.agent_profile = l.agent_profile AND r.ended_at IS NULL AND r.slot IS NOT NULL)
          >= (SELECT min(concurrency) FROM agent_offers o WHERE o.org_id = l.org_id AND o.profile = l.agent_profile)
        ) IS NOT TRUE`,
    );
  }

  /** Like `wakeLines`, but after the commit. Before it, a request that another transaction is making could be woken by neither. */
  wakeAfterCommit(andCondition: Sql): void {
    this.db.afterCommit(
      () => void this.wakeLines(andCondition).catch((error) => this.queues.reportFailure('Waking the lines', error)),
    );
  }

  private async releaseWhere(where: Sql, by: Instigator): Promise<number> {
    const set = sql`status = 'waiting', reason = NULL, depth = 1, waived = waived || hold_code, hold_code = NULL`;
    const released = await this.move(
      set,
      sql`${where} AND ${IS_STILL_OPEN} AND status <> 'waiting'`,
      'request.released',
      'released',
      by,
    );
    this.wake(released);
    return released.length;
  }

  private warnOfHold(count: number, reason: string | null): void {
    this.db.afterCommit(() => this.logger.warn(`held ${count} request(s): ${reason}`));
  }

  /** Changes the requests `q` that fit, and logs an event for each. */
  move(set: Sql, where: Sql, type: EventType, detail: string, by: Instigator) {
    return this.db.transaction(async () => {
      const moved = await this.db.sql<Moved>`
        UPDATE requests q SET ${set} WHERE ${where} RETURNING id, org_id, agent_profile, route_id, project_id, item_id, ref, depth`;
      await this.log.append(moved.map((request) => eventOf(request, type, detail, by)));
      return moved;
    });
  }
}
