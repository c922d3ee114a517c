import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { DEFAULT_SOURCE } from '#descriptions';
import { Database, SharedCaches, sql, type SharedCache } from '#platform/database';
import { AuditTrail, Hook } from '#platform/events';
import { conflict, Deployment, notFound } from '#platform/http';
import { timetable } from '#platform/queue';
import { BOARD, isCard, isRecentAbsence, newId } from '#rules';
import { adapterFor, type ProjectSpec } from '#sources/registry';
import { Credentials, SECRET_FIELDS, type Secrets } from './credentials.js';
import { Items } from './items/items.js';
import { hasTracker, itemFiltersOf, mayBeRenamed, specOf, versionOf } from './project-spec.js';
import { Project, type Owner, type ProjectSource } from './project.entity.js';
import { assertOwner, assertVersion } from './write-guards.js';

export interface Writer {
  orgId: string;
  owner: Owner;
  actor: string;
}

type PollState = Partial<
  Pick<
    Project,
    | 'cursor'
    | 'pollProgress'
    | 'watchedSince'
    | 'polledStamp'
    | 'lastPolledAt'
    | 'lastError'
    | 'tokenRefused'
    | 'missingPermissions'
    | 'quota'
  >
>;

const UNPOLLED = { lastPolledAt: null, pollProgress: null, quota: null, tokenRefused: false, missingPermissions: [] };

const UNWATCHED = { ...UNPOLLED, cursor: null, watchedSince: null };

const WAS_ADDED = sql`removed_at IS NULL AND provider <> 'board'`;

const isAway = ({ removedAt, watchedSince }: Project) => !!removedAt && !!watchedSince && isRecentAbsence(removedAt);

const asStored = (value: unknown): unknown => JSON.parse(JSON.stringify(value ?? null));

export const PROJECT_TIMES = timetable({
  waits: [
    { table: sql`projects`, column: sql`last_polled_at` },
    { table: sql`credential_limits`, column: sql`parked_until`, keepSeconds: 0 },
    { table: sql`credential_limits`, column: sql`paced_until`, keepSeconds: 0 },
    { table: sql`credential_limits`, column: sql`next_write_at`, keepSeconds: 0 },
  ],
});

@Injectable()
export class Projects {
  /** A project was added, changed or removed. */
  readonly changed = new Hook<{ project: Project; filtersChanged: boolean; actor: string }>();
  /** A project is about to be removed. It is locked. */
  readonly removing = new Hook<Project>();
  /** A project has been polled for the first time since it was added, put back or pointed at another source. */
  readonly caughtUp = new Hook<Project>();
  private readonly settings: SharedCache<Project>;

  constructor(
    private readonly db: Database,
    private readonly credentials: Credentials,
    private readonly items: Items,
    private readonly audit: AuditTrail,
    private readonly deployment: Deployment,
    caches: SharedCaches,
  ) {
    this.settings = caches.create('projects');
  }

  /** The projects that somebody added. The board's built-in project is not among them. */
  list(orgId: string): Promise<Project[]> {
    return this.db.sql`SELECT * FROM projects WHERE org_id = ${orgId} AND ${WAS_ADDED} ORDER BY id`;
  }

  async find(orgId: string, id: string): Promise<Project | undefined> {
    const [project] = await this.db.sql<Project>`
      SELECT * FROM projects WHERE org_id = ${orgId} AND id = ${id} AND ${WAS_ADDED}`;
    return project;
  }

  /** Whether the project was removed so recently that it would go on where it left off if it were put back. */
  async isAway(orgId: string, id: string): Promise<boolean> {
    const [project] = await this.db.sql<Project>`SELECT * FROM projects WHERE org_id = ${orgId} AND id = ${id}`;
    return !!project && isAway(project);
  }

  /** Also finds the board's project. */
  async get(orgId: string, id: string): Promise<Project> {
    const project = (await this.find(orgId, id)) ?? (await this.board(orgId));
    if (project.id !== id) throw notFound('project', id);
    return project;
  }

  async board(orgId: string): Promise<Project> {
    const [board] = await this.db.sql<Project>`SELECT * FROM projects WHERE org_id = ${orgId} AND provider = 'board'`;
    return board ?? this.db.transaction(() => this.lockBoard(orgId));
  }

  /** Creates the board's project on first use. Its id is `board`, or `board-2` and so on if another project has had that id. */
  async lockBoard(orgId: string): Promise<Project> {
    const [board] = await this.db.sql<Project>`
      SELECT * FROM projects WHERE org_id = ${orgId} AND provider = 'board' FOR NO KEY UPDATE`;
    if (board) return board;
    for (let count = 1; ; count++) {
      const row = await this.lockById(orgId, count === 1 ? BOARD : `${BOARD}-${count}`);
      if (isCard(row)) return row;
      const wasNeverSaved = row.generation === 1;
      if (!wasNeverSaved) continue;
      return this.db.one`UPDATE projects SET provider = 'board', removed_at = NULL WHERE uid = ${row.uid} RETURNING *`;
    }
  }

  /** Also finds a removed project. */
  async byUid(uid: string): Promise<Project | undefined> {
    return (await this.db.sql<Project>`SELECT * FROM projects WHERE uid = ${uid}`)[0];
  }

  /** Like `byUid`, but from memory, for webhooks. Its settings, source and `routesVersion` are kept current, and its polls' state is not. */
  settingsOf(uid: string): Promise<Project | undefined> {
    return this.settings.get(uid, () => this.byUid(uid));
  }

  lock(uid: string): Promise<Project> {
    return this.db.one`SELECT * FROM projects WHERE uid = ${uid} FOR NO KEY UPDATE`;
  }

  /** Locks the project with this id. A missing one is created as a removed project, since a posted event may name any project. */
  async lockById(orgId: string, id: string): Promise<Project> {
    await this.db.sql`
      INSERT INTO projects (uid, org_id, id, provider, managed_by, removed_at)
      VALUES (${newId('prj')}, ${orgId}, ${id}, ${DEFAULT_SOURCE.provider}, 'api', now()) ON CONFLICT DO NOTHING`;
    return this.db.one`SELECT * FROM projects WHERE org_id = ${orgId} AND id = ${id} FOR NO KEY UPDATE`;
  }

  async noteRoutesChanged({ uid }: Project): Promise<void> {
    await this.rows.increment({ uid }, 'routesVersion', 1);
    await this.settings.clear();
  }

  /** The projects of all organizations that have a tracker to poll. */
  async allPolled(): Promise<Pick<Project, 'uid' | 'pollSeconds'>[]> {
    const projects = await this.db
      .sql<Project>`SELECT uid, provider, poll_seconds FROM projects WHERE removed_at IS NULL`;
    return projects.filter(hasTracker);
  }

  /** Does nothing if the project has changed since the poll began. */
  async notePoll(project: Project, state: PollState): Promise<void> {
    const { uid, generation } = project;
    const { affected } = await this.rows.update({ uid, generation }, state);
    if (affected && state.lastPolledAt && !project.lastPolledAt) await this.caughtUp.emit(project);
  }

  /** Stores the source. If it is a different one, the project stops watching its items. The caller holds the project's lock. */
  async setSource({ uid, source: before, formerSources }: Project, source: ProjectSource, isSame: boolean) {
    await this.rows.update({ uid }, { source });
    await this.settings.clear();
    if (before && !isSame) {
      await this.items.unwatchAll(uid);
      const others = formerSources.filter(({ keyPrefix }) => keyPrefix !== source.keyPrefix);
      await this.rows.update({ uid }, { ...UNWATCHED, formerSources: [before, ...others] });
    }
    return this.lock(uid);
  }

  save({ orgId, owner, actor }: Writer, spec: ProjectSpec, version?: number): Promise<Project> {
    return this.db.transaction(async () => {
      const before = await this.lockById(orgId, spec.id);
      if (isCard(before)) await this.assertNoCards(before);
      const existed = !before.removedAt && !isCard(before);
      if (existed) assertOwner('project', before, owner);
      assertVersion('project', existed ? { id: spec.id, version: versionOf(before) } : undefined, version);

      const { provider, filters, pollSeconds = before.pollSeconds, apiUrl = null } = spec;
      if (apiUrl) this.deployment.egress.assertAllowed(owner, apiUrl, ['apiUrl']);
      const stored = existed ? this.credentials.open(before) : undefined;
      // A stored token is never sent to an address other than the one it was given for.
      const secrets = mergeSecrets(spec, owner === 'api' && apiUrl === before.apiUrl ? stored : undefined);
      const sealedCredentials = this.credentials.seal({ ...before, managedBy: owner }, secrets);
      const written = { provider, filters, pollSeconds, apiUrl, managedBy: owner, removedAt: null };
      const project = { ...before, ...written };
      if (existed && isDeepStrictEqual(asStored(specOf(project, secrets)), asStored(specOf(before, stored))))
        return before;

      const sourceOf = (row: Project) => `${row.provider} ${adapterFor(row).sourceOf(specOf(row))}`;
      // A project that is put back is polled from where it left off, so what happened meanwhile still fires.
      const isBack = isAway(before);
      // The items are kept, and their requests wait, until the next poll has found out whether the source is the same.
      const hasNewName = mayBeRenamed(before, project);
      const sameSource = (existed || isBack) && (hasNewName || sourceOf(before) === sourceOf(project));
      if (!sameSource) await this.items.unwatchAll(before.uid);
      const changes = { ...written, sealedCredentials, lastError: null, generation: before.generation + 1 };
      await this.rows.update(
        { uid: before.uid },
        { ...changes, ...(hasNewName && UNPOLLED), ...(!sameSource && UNWATCHED) },
      );

      await this.settings.clear();
      await this.credentials.forgetMasks();
      const saved = await this.lock(before.uid);
      await this.record(
        { orgId, owner, actor },
        spec.id,
        existed ? specOf(before, stored) : undefined,
        specOf(saved, secrets),
      );
      // A project that is put back lets its items through again, as a wider filter would.
      const filtersChanged =
        sameSource && (isBack || !isDeepStrictEqual(asStored(itemFiltersOf(saved)), itemFiltersOf(before)));
      await this.changed.emit({ project: saved, filtersChanged, actor });
      return saved;
    });
  }

  remove({ orgId, owner, actor }: Writer, id: string): Promise<void> {
    return this.db.transaction(async () => {
      const [found] = await this.db.sql<Project>`
        SELECT * FROM projects WHERE org_id = ${orgId} AND id = ${id} AND removed_at IS NULL FOR NO KEY UPDATE`;
      if (!found) return;
      if (isCard(found)) return this.assertNoCards(found);
      assertOwner('project', found, owner);
      await this.removing.emit(found);
      const changes = {
        ...UNPOLLED,
        removedAt: new Date(),
        sealedCredentials: null,
        generation: found.generation + 1,
      };
      await this.record({ orgId, owner, actor }, id, specOf(found, this.credentials.open(found)), undefined);
      await this.rows.update({ uid: found.uid }, changes);
      await this.settings.clear();
      await this.changed.emit({ project: { ...found, ...changes }, filtersChanged: false, actor });
    });
  }

  /** Another project may take the board's id as long as the board has never had a card. */
  private async assertNoCards({ orgId, id }: Project): Promise<void> {
    const used = await this.db.sql`SELECT FROM boards WHERE org_id = ${orgId} AND last_number > 0`;
    if (used.length)
      throw conflict('built_in', `The project "${id}" is the board, and has cards. It cannot be replaced or removed.`);
  }

  private record(writer: Writer, id: string, before: ProjectSpec | undefined, after: ProjectSpec | undefined) {
    return this.audit.record(writer, [{ kind: 'project', id, before, after, secrets: SECRET_FIELDS }]);
  }

  private get rows() {
    return this.db.repository(Project);
  }
}

/** Secrets are never returned, so a client that saves a project again cannot be asked to repeat them. */
export function mergeSecrets({ token, app, webhookSecret }: ProjectSpec, kept: Secrets = {}): Secrets {
  const identity = token === undefined && app === undefined ? kept : { token, app };
  return {
    token: identity.token ?? undefined,
    app: identity.app ?? undefined,
    webhookSecret: webhookSecret === undefined ? kept.webhookSecret : (webhookSecret ?? undefined),
  };
}
