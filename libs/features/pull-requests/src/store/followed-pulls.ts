import { Injectable } from '@nestjs/common';
import { Database, json, sql, type Sql } from '#platform/database';
import { EventLog, PARALLAX } from '#platform/events';
import { notFound } from '#platform/http';
import { truncate, type EventType, type Follow } from '#rules';
import type { FollowedPull, TimelineEntry } from './pull-request.entity.js';
import { Watches } from './watches.js';

const LONGEST_TIMELINE = 300;
const LONGEST_ENTRY = 2000;

/** A pull request without its timeline, and with what Parallax itself knows of its route, its item and their runs. */
export interface WatchedPull extends Omit<FollowedPull, 'timeline'> {
  routeId: string;
  agentProfile: string;
  agentLogin: string | null;
  /** The route's present setting. Null while the route is removed, switched off or without one. */
  follow: Follow | null;
  itemRef: string;
  isItemClosed: boolean;
  isItemGone: boolean;
  /** A run that is at work on its item or on the pull request, other than a round or a merge check. */
  otherRunId: string | null;
  /** How the latest request for `memory.work` stands. Whatever changes that is worth a look. */
  workStanding: string | null;
  isDue: boolean;
}

/** Somebody else has changed the pull request since it was read, so what was decided from that reading is void. */
export class Outdated extends Error {}

type Changeable = Pick<
  FollowedPull,
  | ('id' | 'version' | 'ref' | 'url' | 'title' | 'runId' | 'runIds' | 'state' | 'answer' | 'reason' | 'need')
  | ('headSha' | 'headBranch' | 'baseBranch' | 'rounds' | 'flakes' | 'memory' | 'mergedAt' | 'mergedBy')
>;

type NewPull = Pick<
  FollowedPull,
  | 'id'
  | 'orgId'
  | 'projectUid'
  | 'sourceKey'
  | 'number'
  | 'ref'
  | 'url'
  | 'title'
  | 'itemId'
  | 'runId'
  | 'headSha'
  | 'memory'
>;

/** Makes every change to a followed pull request. */
@Injectable()
export class FollowedPulls {
  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly watches: Watches,
  ) {}

  /** Those of the project that are open, or have something left to clean up. Oldest first. */
  unsettled(projectUid: string): Promise<WatchedPull[]> {
    return this.watched(sql`p.project_uid = ${projectUid} AND p.settled_at IS NULL`);
  }

  async find(id: string): Promise<WatchedPull | undefined> {
    return (await this.watched(sql`p.id = ${id}`))[0];
  }

  async lock(orgId: string, id: string): Promise<FollowedPull> {
    const [pull] = await this.db.sql<FollowedPull>`
      SELECT * FROM pull_requests WHERE org_id = ${orgId} AND id = ${id} FOR NO KEY UPDATE`;
    if (!pull) throw notFound('pull request', id);
    return pull;
  }

  /** Stores a new one, or else finds the one that is stored already. Either is returned locked. */
  ensure(p: NewPull): Promise<FollowedPull> {
    return this.db.one`
      INSERT INTO pull_requests (id, org_id, project_uid, source_key, number, ref, url, title, item_id, run_id, run_ids, reason, head_sha, memory)
      VALUES (${p.id}, ${p.orgId}, ${p.projectUid}, ${p.sourceKey}, ${p.number}, ${p.ref}, ${p.url}, ${p.title}, ${p.itemId},
        ${p.runId}, '{}', '', ${p.headSha}, ${json(p.memory)})
      ON CONFLICT (project_uid, source_key, number) DO UPDATE SET url = excluded.url RETURNING *`;
  }

  /** Throws `Outdated` unless the row is still at `pull.version`, which it then raises. */
  async save(pull: Changeable, entries: TimelineEntry[]): Promise<void> {
    const added = entries.map((entry) => ({ ...entry, text: truncate(entry.text, LONGEST_ENTRY) }));
    const [saved] = await this.db.sql<{ length: number }>`
      UPDATE pull_requests SET version = version + 1, ref = ${pull.ref}, url = ${pull.url}, title = ${pull.title},
        run_id = ${pull.runId}, run_ids = ${pull.runIds}, state = ${pull.state}, answer = ${pull.answer}, reason = ${pull.reason},
        need = ${pull.need}, need_since = CASE WHEN ${pull.need}::text IS NULL THEN NULL WHEN need = ${pull.need} THEN need_since ELSE now() END,
        head_sha = ${pull.headSha}, head_branch = ${pull.headBranch}, base_branch = ${pull.baseBranch},
        rounds = ${json(pull.rounds)}, flakes = ${json(pull.flakes)}, memory = ${json(pull.memory)},
        timeline = timeline || ${json(added)}, merged_at = ${pull.mergedAt}, merged_by = ${pull.mergedBy},
        ended_at = CASE WHEN ${pull.state} <> 'open' THEN coalesce(ended_at, now()) END, settled_at = NULL,
        updated_at = CASE WHEN ${added.length > 0} THEN now() ELSE updated_at END
      WHERE id = ${pull.id} AND version = ${pull.version} RETURNING jsonb_array_length(timeline) AS length`;
    if (!saved) throw new Outdated();
    pull.version++;
    if (saved.length > LONGEST_TIMELINE) await this.shortenTimeline(pull.id);
  }

  /** Ends a look. `wakes` is the count that the look began with, so one that was asked for meanwhile is not lost. */
  async schedule({ id, version, wakes }: WatchedPull, lookInMs: number | null, isSettled: boolean): Promise<void> {
    await this.db.sql`
      UPDATE pull_requests SET failures = 0, problem = NULL, settled_at = CASE WHEN ${isSettled} THEN now() END,
        look_at = CASE WHEN wakes = ${wakes} THEN now() + ${lookInMs}::float8 * interval '1 ms' ELSE now() END
      WHERE id = ${id} AND version = ${version}`;
  }

  async noteFailure(id: string, problem: string, retryInMs: number): Promise<void> {
    await this.db.sql`
      UPDATE pull_requests SET failures = failures + 1, problem = ${truncate(problem, LONGEST_ENTRY)},
        look_at = now() + ${retryInMs}::float8 * interval '1 ms'
      WHERE id = ${id}`;
  }

  /** Asks for a look at once. */
  async wake(id: string): Promise<void> {
    const [pull] = await this.db.sql<Pick<FollowedPull, 'projectUid'>>`
      UPDATE pull_requests SET wakes = wakes + 1, look_at = now() WHERE id = ${id} RETURNING project_uid`;
    if (pull) this.watches.wake(pull.projectUid);
  }

  /** Ends the following of a project's pull requests without a word to its forge, which is out of reach for good. */
  async abandon(projectUid: string, reason: string, exceptSource: string | null): Promise<void> {
    await this.db.sql`
      UPDATE pull_requests SET version = version + 1, settled_at = now(), ended_at = coalesce(ended_at, now()), updated_at = now(),
        state = CASE WHEN state = 'open' THEN 'stopped' ELSE state END, answer = 'over', need = NULL, need_since = NULL,
        reason = CASE WHEN state = 'open' THEN ${reason} ELSE reason END,
        timeline = timeline || jsonb_build_object('at', now(), 'kind', 'over', 'text', ${reason}::text, 'headSha', head_sha)
      WHERE project_uid = ${projectUid} AND settled_at IS NULL AND source_key IS DISTINCT FROM ${exceptSource}`;
  }

  async announce(
    pull: Pick<FollowedPull, 'orgId' | 'ref' | 'itemId'>,
    type: EventType,
    detail: string,
    actor = PARALLAX,
  ) {
    const { orgId, ref, itemId } = pull;
    const { projectId } = await this.db.one<{ projectId: string }>`
      SELECT snapshot->>'projectId' AS project_id FROM items WHERE id = ${itemId}`;
    await this.log.note(
      { orgId, type, ref, itemId, projectId, actor, cause: 'follow' },
      truncate(detail, LONGEST_ENTRY),
    );
  }

  /** Drops the oldest waits, and then if need be the oldest of the rest. */
  private async shortenTimeline(id: string): Promise<void> {
    await this.db.sql`
      UPDATE pull_requests SET timeline = (
        SELECT jsonb_agg(entry ORDER BY place) FROM (
          SELECT * FROM jsonb_array_elements(timeline) WITH ORDINALITY AS entries (entry, place)
          ORDER BY place > ${LONGEST_TIMELINE - 50} DESC, entry->>'kind' = 'wait', place DESC LIMIT ${LONGEST_TIMELINE - 50}) kept)
      WHERE id = ${id}`;
  }

  private watched(where: Sql): Promise<WatchedPull[]> {
    return this.db.sql`
      SELECT p.id, p.org_id, p.project_uid, p.source_key, p.number, p.ref, p.url, p.title, p.item_id, p.run_id, p.run_ids, p.state,
        p.answer, p.reason, p.need, p.head_sha, p.head_branch, p.base_branch, p.rounds, p.flakes, p.memory, p.version, p.wakes,
        p.failures, p.merged_at, p.merged_by, p.settled_at, coalesce(p.look_at <= now(), false) AS is_due,
        r.route_id, r.agent_profile, r.agent_login,
        CASE WHEN route.definition->'enabled' = 'true' THEN route.definition->'execution'->'follow' END AS follow,
        i.snapshot->>'ref' AS item_ref, i.watched AND i.snapshot->'isClosed' = 'true' AS is_item_closed,
        NOT i.watched AND r.trigger->'writable' IS NOT DISTINCT FROM 'true' AS is_item_gone,
        (SELECT o.id FROM runs o WHERE o.org_id = p.org_id AND o.ended_at IS NULL AND o.route_id IS NOT NULL
          AND (o.item_id = p.item_id OR lower(o.trigger->>'ref') = lower(p.ref)) LIMIT 1) AS other_run_id,
        (SELECT concat_ws(' ', q.id, q.status, q.parked_at, w.ended_at, asked.status)
          FROM requests q LEFT JOIN runs w ON w.id = q.run_id LEFT JOIN questions asked ON asked.run_id = q.run_id
          WHERE p.memory->'work'->>'id' IS NOT NULL AND q.item_id = p.item_id AND q.work->>'workId' = p.memory->'work'->>'id'
          ORDER BY q.place DESC LIMIT 1) AS work_standing
      FROM pull_requests p JOIN items i ON i.id = p.item_id JOIN runs r ON r.id = p.run_id
        LEFT JOIN routes route ON route.org_id = p.org_id AND route.id = r.route_id
      WHERE ${where} ORDER BY p.place`;
  }
}
