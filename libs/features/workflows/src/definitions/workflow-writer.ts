import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { assertOwner, assertVersion, type Writer } from '#domain/projects';
import { Requests } from '#pipeline/agent-lock';
import { Database, json } from '#platform/database';
import { AuditTrail, EventLog, Publisher } from '#platform/events';
import { invalid } from '#platform/http';
import { Queues } from '#platform/queue';
import { WORKFLOW_LIMITS, workflowAgent, type EventType, type Workflow } from '#rules';
import { tickKey } from '../triggers/schedules.js';
import { RemovedWorkflows } from './removed-workflows.js';
import { StoredWorkflow } from './workflow.entity.js';
import { Workflows } from './workflows.js';

const listensFor = (stored: StoredWorkflow | undefined) =>
  stored?.definition.enabled && stored.definition.trigger.type === 'event' ? stored.definition.trigger : undefined;

@Injectable()
export class WorkflowWriter {
  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly audit: AuditTrail,
    private readonly publisher: Publisher,
    private readonly queues: Queues,
    private readonly requests: Requests,
    private readonly workflows: Workflows,
    private readonly removed: RemovedWorkflows,
  ) {}

  /** A change makes a new version. `expectedVersion` is the one that it must still have, or 0 if it must not exist. */
  save(writer: Writer, definition: Workflow, expectedVersion?: number): Promise<StoredWorkflow> {
    const { orgId, owner } = writer;
    const { id } = definition;
    return this.changing(writer, id, async (before) => {
      if (before) assertOwner('workflow', before, owner);
      assertVersion('workflow', before, expectedVersion);
      if (before && isDeepStrictEqual(JSON.parse(JSON.stringify(definition)), before.definition)) return before;
      if (!before && (await this.db.repository(StoredWorkflow).countBy({ orgId })) >= WORKFLOW_LIMITS.perOrganization)
        throw invalid([{ path: [], message: 'An organization may have at most 1,000 workflows.' }]);

      const saved = await this.db.one<StoredWorkflow>`
        WITH made AS (
          INSERT INTO workflow_versions (org_id, id, version, definition)
          SELECT ${orgId}, ${id}, coalesce(max(version), 0) + 1, ${json(definition)} FROM workflow_versions
          WHERE org_id = ${orgId} AND id = ${id} RETURNING *)
        INSERT INTO workflows (org_id, id, version, definition, managed_by)
        SELECT org_id, id, version, definition, ${owner} FROM made
        ON CONFLICT (org_id, id) DO UPDATE SET version = excluded.version, definition = excluded.definition RETURNING *`;
      await this.audit.record(writer, [{ kind: 'workflow', id, before: before?.definition, after: definition }]);
      await this.announce(writer, 'workflow.saved', `is at version ${saved.version}`, before, saved);
      if (!before) await this.removed.restore(saved);
      return saved;
    });
  }

  /** Its runs in flight go on, and the requests of routes that name it wait. */
  remove(writer: Writer, id: string): Promise<void> {
    return this.changing(writer, id, async (before) => {
      if (!before) return;
      assertOwner('workflow', before, writer.owner);
      if (writer.owner === 'config') await this.removed.remember(before);
      await this.db.repository(StoredWorkflow).delete({ orgId: writer.orgId, id });
      await this.audit.record(writer, [{ kind: 'workflow', id, before: before.definition, after: undefined }]);
    });
  }

  setPaused(writer: Writer, id: string, paused: boolean): Promise<void> {
    return this.changing(writer, id, async () => {
      const before = await this.workflows.get(writer.orgId, id);
      if (before.paused === paused) return;
      const missedAfter = before.missedAfter ?? (await this.publisher.lastPosition(writer.orgId));
      await this.db.repository(StoredWorkflow).update({ orgId: writer.orgId, id }, { paused, missedAfter });
      const verb = paused ? 'paused' : 'resumed';
      await this.announce(writer, `workflow.${verb}`, `was ${verb}`, before, { ...before, paused });
    });
  }

  /** Makes the workflows that the config file owns match the file. */
  async applyFile(writer: Writer, wanted: Workflow[]): Promise<void> {
    const ids = new Set(wanted.map(({ id }) => id));
    for (const { id, managedBy } of await this.workflows.list(writer.orgId)) {
      if (managedBy === 'config' && !ids.has(id)) await this.remove(writer, id);
    }
    for (const workflow of wanted) await this.save(writer, workflow);
  }

  private changing<Result>({ orgId }: Writer, id: string, change: (before?: StoredWorkflow) => Promise<Result>) {
    return this.db.transaction(async () => {
      await this.db.sql`SELECT pg_advisory_xact_lock(hashtext('workflows'), hashtext(${orgId}))`;
      return change(await this.workflows.lock(orgId, id));
    });
  }

  /** Logs the change, and lets whatever starts the workflow know of it. */
  private async announce(
    { orgId, actor, owner }: Writer,
    type: EventType,
    said: string,
    before: StoredWorkflow | undefined,
    after: StoredWorkflow,
  ): Promise<void> {
    const { id, definition } = after;
    const decision = { outcome: 'noted', detail: `workflow "${definition.name}" ${said}` } as const;
    const [eventId] = await this.log.append([{ orgId, type, actor, cause: owner, decision }]);
    const trigger = listensFor(after);
    if (!isDeepStrictEqual(trigger, listensFor(before))) {
      const listening = { listeningAfter: trigger ? eventId : null, isCatchingUp: !!trigger };
      await this.db.repository(StoredWorkflow).update({ orgId, id }, listening);
    }
    if (definition.trigger.type === 'schedule') this.queues.wake('workflow', tickKey(orgId, id));
    this.requests.wake([{ orgId, agentProfile: workflowAgent(id) }]);
  }
}
