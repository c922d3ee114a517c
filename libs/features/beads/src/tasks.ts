import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Agents } from '#domain/fleet';
import { addressOf, ItemReads, Items, Projects, type ObservedItem, type Project } from '#domain/projects';
import { Admissions, Requests, type Admission, type Turn, type WorkRequest } from '#pipeline/agent-lock';
import { Database, retention, sql, type Sql } from '#platform/database';
import { EventLog, type Decision } from '#platform/events';
import { conflict, notFound } from '#platform/http';
import {
  acceptedTerms,
  BEADS,
  clipToLine,
  DEFAULT_TIMEOUT_SECONDS,
  HOW_TO_ASK,
  isBead,
  laneContextOfItem,
  laneTerms,
  newId,
  ownStoreOf,
  plainExecution,
  STUCK_BEAD_LABEL,
  titleFrom,
  type Terms,
} from '#rules';
import { fetchedBead } from '#sources/beads';
import { TrackerError, type FetchedItem } from '#sources/port';
import type { BeadDto, BeadListDto, TaskCreateDto, TaskDto } from './beads.dto.js';
import { StoreCalls } from './store-calls.js';
import { StoreOffers } from './store-offers.js';

/** The prompt is made at its turn, from the bead as it is then. */
interface TaskWork {
  kind: 'bead';
  timeoutSeconds: number;
  terms: Terms;
}

export const IS_STUCK = sql`snapshot->'labels' ? ${STUCK_BEAD_LABEL}`;

export const fromOpenBeads = (orgId: string, condition: Sql) => sql`
  FROM projects p JOIN items i ON i.project_uid = p.uid
  WHERE p.org_id = ${orgId} AND p.provider = ${BEADS} AND p.removed_at IS NULL AND watched AND snapshot->'isClosed' = 'false' AND ${condition}`;

const specFor = (store: string) => ({ id: store, provider: BEADS, filters: { store }, pollSeconds: 30 }) as const;

const isReadyBead = ({ watched, snapshot }: ObservedItem) =>
  watched && isBead(snapshot) && snapshot.state === 'open' && !snapshot.assignees.length;

const refusedAs = (code: string) => (error: unknown) => {
  throw error instanceof TrackerError ? conflict(code, error.message) : error;
};

/** A spawned task has no claim. Its requests say that it has run, and whether it is to go on after being stuck. */
export const TASK_RETENTION = retention({
  keeps: ({ orgId }) => [
    sql`SELECT id FROM requests WHERE item_id IN (SELECT item_id FROM requests WHERE org_id = ${orgId} AND work->>'kind' = 'bead')`,
  ],
});

/** A spawned task is a bead in the store of the agent's runner, with a request for it in the agent's line. */
@Injectable()
export class Tasks implements OnModuleInit {
  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly agents: Agents,
    private readonly projects: Projects,
    private readonly items: Items,
    private readonly reads: ItemReads,
    private readonly requests: Requests,
    private readonly admissions: Admissions,
    private readonly offers: StoreOffers,
    private readonly calls: StoreCalls,
  ) {}

  onModuleInit(): void {
    this.admissions.register<TaskWork>('bead', admit);
  }

  async create(orgId: string, actor: string, given: TaskCreateDto): Promise<TaskDto> {
    const { agentProfile, task, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS, idempotencyKey = newId('task') } = given;
    const work: TaskWork = { kind: 'bead', timeoutSeconds, terms: acceptedTerms(given.execution) };
    const store = await this.storeFor(orgId, agentProfile);
    const project = await this.watch(orgId, actor, store);
    const title = clipToLine(given.title?.trim() ?? titleFrom(task), 120);
    const { beads } = await this.calls
      .call(orgId, store, { type: 'create', key: idempotencyKey, title, markdown: task })
      .catch(refusedAs('store_failed'));
    if (!beads[0]) throw conflict('store_failed', 'The bead was deleted as it was made.');
    const fetched = fetchedBead(specFor(store), beads[0]);
    const requestId = await this.db.transaction(() => this.ask(project, fetched, agentProfile, work, actor));
    return { ref: fetched.item.ref, projectId: project.id, requestId };
  }

  async overview(orgId: string): Promise<BeadListDto> {
    const beadsWith = (condition: Sql) => this.db.sql<BeadDto>`
      SELECT snapshot->>'ref' AS ref, p.id AS project_id, snapshot->>'title' AS title, snapshot->'assignees'->>0 AS assignee
      ${fromOpenBeads(orgId, condition)}
      ORDER BY i.id DESC LIMIT 200`;
    return {
      claimed: await beadsWith(sql`snapshot->>'state' = 'in_progress'`),
      stuck: await beadsWith(IS_STUCK),
    };
  }

  /** A ready task goes back to its agent if it was reopened since its last request, or ended stuck and has been helped. */
  async resumeReady(orgId: string, items: ObservedItem[]): Promise<void> {
    const itemIds = items.filter(isReadyBead).map(({ id }) => id);
    if (!itemIds.length) return;
    const tasks = await this.db.sql<WorkRequest<TaskWork> & { agentProfile: string; isReopened: boolean }>`
      SELECT * FROM (
        SELECT q.*, EXISTS (
          SELECT FROM events e WHERE e.item_id = q.item_id AND e.created_at > q.created_at AND e.data->'item'->'isClosed' = 'true'
        ) AS is_reopened, EXISTS (
          SELECT FROM runs r JOIN effects e ON e.run_id = r.id WHERE r.id = q.run_id AND r.status IN ('completed', 'failed')
            AND e.status = 'landed' AND e.write->'custody'->>'type' = 'block'
        ) AS is_helped
        FROM (SELECT DISTINCT ON (item_id) * FROM requests WHERE item_id = ANY(${itemIds}) ORDER BY item_id, place DESC) q
        WHERE q.work->>'kind' = 'bead' AND q.status IN ('started', 'dropped')
      ) task WHERE is_reopened OR is_helped`;
    for (const { projectId, itemId, itemKey, ref, title, work, agentProfile: profile, depth, isReopened } of tasks) {
      const about = { orgId, projectId, itemId, ref, depth: depth + 1 };
      const { id } = await this.requests.add({ ...about, itemKey, title, work, target: { profile } });
      const detail = isReopened ? 'the task was reopened' : 'the stuck task is ready again';
      const decision: Decision = { outcome: 'dispatched', detail, requestId: id };
      await this.log.append([{ ...about, type: 'request.made', actor: BEADS, cause: 'read', decision }]);
    }
  }

  private async storeFor(orgId: string, profile: string): Promise<string> {
    const agent = (await this.agents.list(orgId)).find((known) => known.profile === profile);
    if (!agent) throw notFound('agent', profile);
    if (!agent.enabled) throw conflict('agent_disabled', `The agent "${profile}" is disabled in its runner's config.`);
    for (const store of agent.runnerIds.map(ownStoreOf).sort()) {
      if (await this.offers.runnerOf(orgId, store)) return store;
    }
    throw conflict('no_beads_store', `No runner of ${profile} that is in contact has bd installed.`);
  }

  /** The first call sets the store up, so a `bd` that does not work leaves no project behind. */
  private async watch(orgId: string, actor: string, store: string): Promise<Project> {
    const project = await this.projects.find(orgId, store);
    if (project && !('store' in project.filters && project.filters.store === store))
      throw conflict('no_beads_store', `The project "${store}" watches something other than that store.`);
    if (project) return project;
    await this.calls.call(orgId, store, { type: 'list' }).catch(refusedAs('no_beads_store'));
    return this.projects.save({ orgId, owner: 'api', actor }, specFor(store));
  }

  private async ask(project: Project, { key, item }: FetchedItem, profile: string, work: TaskWork, actor: string) {
    const { orgId, uid, id: projectId } = project;
    const stored = await this.items.ensure(project, key, item);
    const [earlier] = await this.db.sql<{ id: string }>`
      SELECT id FROM requests WHERE item_id = ${stored.id} AND work->>'kind' = ${work.kind} ORDER BY place LIMIT 1`;
    if (earlier) return earlier.id;

    const about = { orgId, projectId, itemId: stored.id, ref: item.ref };
    const { id } = await this.requests.add({ ...about, itemKey: key, target: { profile }, title: item.title, work });
    const decision: Decision = { outcome: 'dispatched', detail: `a task for ${profile}`, requestId: id };
    await this.log.append([{ ...about, type: 'request.made', actor, cause: 'api', decision }]);
    await this.reads.ask(uid, [addressOf(stored)]);
    return id;
  }
}

function admit({ request: { work }, item }: Turn<TaskWork>): Admission {
  if (!item || item.snapshot.isClosed) return { drop: 'the bead was closed' };
  const { ref, title, body } = item.snapshot;
  const prompt = [
    !body.trimStart().startsWith(title) && `# ${title}`,
    body.trim(),
    '---',
    `This is bead ${ref}. Do not close it yourself: it is closed with your answer. ${HOW_TO_ASK}`,
  ];
  return {
    run: {
      route: null,
      routeVersion: null,
      title,
      trigger: { type: 'ticket', ref, writable: true },
      execution: {
        ...plainExecution(prompt.filter(Boolean).join('\n\n'), work.timeoutSeconds),
        ...laneTerms(work.terms, laneContextOfItem(item)),
      },
    },
  };
}
