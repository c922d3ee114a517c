import type { RunnerRemoval } from '#domain/fleet';
import type { StoredItem } from '#domain/projects';
import { HOLDS_AGENT, RunLifecycle } from '#domain/runs';
import { Database, sql } from '#platform/database';
import { PARALLAX } from '#platform/events';
import { Handles, Step } from '#platform/queue';
import { accountForItem, newId } from '#rules';
import { Admissions } from './admissions.js';
import { CAP_FACTS, Caps, type CapFacts } from './budgets/caps.js';
import { GoneItems, hasWaitedFor, mayBeGone } from './gone-items.js';
import { Parking } from './parking.js';
import { isUnpaused } from './pauses/pauses.js';
import { IS_FOR_ANY_AGENT, RUN_IN_FLIGHT, takesPrompts } from './request-conditions.js';
import type { WorkRequest } from './request.entity.js';
import { IS_OPEN, Requests } from './requests.js';
import { LimitWaits } from './rests/limit-waits.js';
import { isResting } from './rests/rests.js';
import { WorkflowAgents } from './workflow-agents.js';

const AT_ITS_TURN = { actor: PARALLAX, cause: 'turn' };

/**
 * Per-agent group concurrency, which BullMQ lacks. A job means "serve this agent's line": it starts what can start
 * and returns, so no worker is held while an agent works. The unique index on (org, agent, slot) has the last word.
 */
@Handles('agent-lock', 8)
export class AgentLockStep extends Step {
  constructor(
    private readonly db: Database,
    private readonly requests: Requests,
    private readonly admissions: Admissions,
    private readonly caps: Caps,
    private readonly workflowAgents: WorkflowAgents,
    private readonly goneItems: GoneItems,
    private readonly lifecycle: RunLifecycle,
    private readonly limitWaits: LimitWaits,
    private readonly parking: Parking,
  ) {
    super();
  }

  async sweep(orgId?: string): Promise<void> {
    if (!orgId) await this.limitWaits.sweep();
    if (!orgId) await this.parking.dropExpired();
    await this.requests.followLogins(orgId);
    await (orgId ? this.requests.wakeLines(sql`AND org_id = ${orgId}`) : this.requests.wakeEveryLine());
  }

  protected async handle(key: string): Promise<void> {
    const divide = key.indexOf('/');
    let checked: StoredItem | undefined;
    while (!this.isStopping) {
      const next = await this.db.transaction(() => this.serveOne(key.slice(0, divide), key.slice(divide + 1), checked));
      if (!next) return;
      checked = next === true ? undefined : next;
      if (checked) await this.goneItems.check(checked);
    }
  }

  /**
   * One request a transaction, so that only one item is ever locked. Returns whether to look again, or an item that
   * the tracker must be asked about first. `checked` is the one that it has just been asked about.
   */
  private async serveOne(orgId: string, profile: string, checked?: StoredItem): Promise<boolean | StoredItem> {
    const agent = await this.workflowAgents.lockOwner(orgId, profile);
    if (!agent?.liveRunnerIds.length) return false;

    const isOwn = sql`q.agent_profile = ${profile}`;
    const isShared = takesPrompts(agent) ? IS_FOR_ANY_AGENT : sql`false`;
    const isReady = sql`q.org_id = ${orgId} AND q.status = 'waiting' AND q.deferred_for IS NULL AND q.parked_at IS NULL
      AND (q.runner_id IS NULL OR q.runner_id = ANY(${agent.liveRunnerIds})) AND ${RUN_IN_FLIGHT} IS NULL
      AND ${isUnpaused(orgId, profile)} AND NOT ${isResting(orgId, profile)}`;
    // The two lines are queried apart, so that each is read in order from its index.
    const [own, shared] = [isOwn, isShared].map(
      (isInLine) => sql`
        SELECT id, item_id, priority, place FROM requests q WHERE ${isInLine} AND ${isReady} ORDER BY priority DESC, place LIMIT 1`,
    );
    const [first] = await this.db.sql<StoredItem & { requestId: string; taken: number[] }>`
      WITH slots AS (SELECT ARRAY(SELECT slot FROM runs WHERE org_id = ${orgId} AND agent_profile = ${profile} AND ${HOLDS_AGENT}) AS taken)
      SELECT first.id AS request_id, (SELECT taken FROM slots), item.*
      FROM ((${own}) UNION ALL (${shared}) ORDER BY priority DESC, place LIMIT 1) first
        LEFT JOIN LATERAL (SELECT * FROM items WHERE id = first.item_id FOR NO KEY UPDATE) item ON true
      WHERE (SELECT cardinality(taken) FROM slots) < ${agent.concurrency}`;
    if (!first) return false;
    const { requestId, taken, ...locked } = first;
    const item = locked.id ? locked : undefined;

    // The conditions are checked again under the item's lock, since another agent may have taken the item meanwhile.
    const [request] = await this.db.sql<WorkRequest & CapFacts & { hasWaited: boolean }>`
      SELECT *, ${CAP_FACTS}, ${hasWaitedFor(profile)} AS has_waited
      FROM requests q WHERE id = ${requestId} AND (${isOwn} OR ${isShared}) AND ${isReady} FOR NO KEY UPDATE`;
    if (!request) return true;

    const runId = newId('pxr');
    const admission = await this.admissions.admit({ request, item, agent, runId });
    if (!('run' in admission)) {
      if ('drop' in admission) await this.requests.drop(orgId, request, admission.drop, AT_ITS_TURN);
      else if ('hold' in admission) await this.requests.hold([request.id], admission.hold, AT_ITS_TURN);
      else if ('park' in admission) await this.parking.park(orgId, request, admission.park, AT_ITS_TURN);
      else if ('defer' in admission) await this.requests.defer(request.id, admission.defer);
      return true;
    }
    const cap = await this.caps.holdAtTurn({ ...request, agentProfile: profile });
    if (cap) {
      await this.requests.hold([request.id], cap, AT_ITS_TURN);
      return true;
    }
    if (item && request.hasWaited && item.id !== checked?.id && mayBeGone(request, item)) return item;
    await admission.claim?.();
    await this.db
      .write`UPDATE requests SET status = 'started', agent_profile = ${profile}, run_id = ${runId} WHERE id = ${request.id}`;
    const { runnerId, depth, projectId, itemId, itemKey, eventId } = request;
    await this.lifecycle.create({
      ...admission.run,
      id: runId,
      orgId,
      requestId: request.id,
      requestedAt: request.createdAt,
      runnerId,
      depth,
      projectId,
      itemId,
      itemKey,
      eventId,
      agentProfile: profile,
      agentLogin: accountForItem(agent.accounts, item?.snapshot)?.id ?? null,
      slot: freeSlot(taken),
    });
    return taken.length + 1 < agent.concurrency;
  }

  async dropRequestsFor({ orgId, runnerId, actor }: RunnerRemoval): Promise<void> {
    const stranded = await this.db.sql<WorkRequest>`
      SELECT * FROM requests WHERE org_id = ${orgId} AND runner_id = ${runnerId} AND ${IS_OPEN} FOR NO KEY UPDATE`;
    for (const request of stranded) {
      await this.requests.drop(orgId, request, 'the runner that it named was forgotten', { actor, cause: 'api' });
    }
  }

  /** Wakes the lines that have a request for this agent, or for this item. */
  wakeWaitersFor(orgId: string, { agentProfile, itemKey }: { agentProfile?: string; itemKey?: string | null }): void {
    const isForAgent = agentProfile ? sql`agent_profile = ${agentProfile}` : sql`false`;
    const isForItem = itemKey ? sql`item_key = ${itemKey}` : sql`false`;
    this.requests.wakeAfterCommit(sql`AND org_id = ${orgId} AND (${isForAgent} OR ${isForItem})`);
  }
}

function freeSlot(taken: number[]): number {
  const slots = new Set(taken);
  let slot = 0;
  while (slots.has(slot)) slot++;
  return slot;
}
