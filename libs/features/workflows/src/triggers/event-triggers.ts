import { Injectable } from '@nestjs/common';
import { Budgets } from '#pipeline/agent-lock';
import { andWhen, Database, sql, type Sql } from '#platform/database';
import { EventLog, PARALLAX, type LoggedEvent, type PublishedEvent } from '#platform/events';
import { truncate } from '#rules';
import type { StoredWorkflow } from '../definitions/workflow.entity.js';
import { WorkflowRuns } from '../runs/workflow-runs.js';
import { Ancestry, type EventAncestry } from './ancestry.js';

const MISSED_AT_A_TIME = 200;

type Listener = StoredWorkflow & {
  listeningAfter: number;
  definition: { trigger: { event: string; projectId?: string; actor?: string } };
};

function isFor({ orgId, definition: { trigger } }: Listener, event: LoggedEvent): boolean {
  const { projectId = event.projectId, actor = event.actor } = trigger;
  return (
    event.orgId === orgId && event.type === trigger.event && event.projectId === projectId && event.actor === actor
  );
}

function eventsFor({ orgId, definition }: Listener): Sql {
  const { event, projectId, actor } = definition.trigger;
  return sql`
    SELECT * FROM events WHERE org_id = ${orgId} AND type = ${event}
      ${andWhen(projectId, sql`project_id = ${projectId}`)} ${andWhen(actor, sql`actor = ${actor}`)}`;
}

/** Starts workflows in the transaction that publishes their events, so each event starts each once, whatever crashes. */
@Injectable()
export class EventTriggers {
  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly budgets: Budgets,
    private readonly ancestry: Ancestry,
    private readonly workflowRuns: WorkflowRuns,
  ) {}

  async startWorkflows(events: readonly LoggedEvent[]): Promise<void> {
    const listeners = await this.db.sql<Listener>`
      SELECT * FROM workflows WHERE org_id = ANY(${[...new Set(events.map(({ orgId }) => orgId))]}) AND listening_after IS NOT NULL AND NOT paused`;
    for (const listener of listeners) {
      const fresh = events.filter((event) => event.id > listener.listeningAfter && isFor(listener, event));
      if (listener.isCatchingUp) await this.fireForNewestEarlier(listener, fresh);
      if (listener.missedAfter !== null) await this.fireForMissed(listener, listener.missedAfter);
      else for (const event of fresh) await this.fire(listener, event);
    }
  }

  /** Of the events from before the trigger was switched on, only the newest starts the workflow. */
  private async fireForNewestEarlier(listener: Listener, fresh: LoggedEvent[]): Promise<void> {
    const { orgId, id, listeningAfter } = listener;
    await this.db.sql`
      UPDATE workflows SET is_catching_up = false WHERE org_id = ${orgId} AND id = ${id} AND listening_after = ${listeningAfter}`;
    const [newest] = await this.db.sql<LoggedEvent>`
      ${eventsFor(listener)} AND id <> ${listeningAfter}
        AND (id < ${listeningAfter} OR position IS NOT NULL) AND id <> ALL(${fresh.map((known) => known.id)})
      ORDER BY id DESC LIMIT 1`;
    if (newest) await this.fire(listener, newest);
  }

  /** Fires for the events that came during a pause, a page at a time. Each start's own event brings the next page. */
  private async fireForMissed(listener: Listener, missedAfter: number): Promise<void> {
    const missed = await this.db.sql<PublishedEvent>`
      ${eventsFor(listener)} AND position > 0 AND position > ${missedAfter} AND id > ${listener.listeningAfter}
      ORDER BY position LIMIT ${MISSED_AT_A_TIME}`;
    await this.db.sql`
      UPDATE workflows SET missed_after = ${missed[MISSED_AT_A_TIME - 1]?.position}
      WHERE org_id = ${listener.orgId} AND id = ${listener.id} AND missed_after = ${missedAfter} AND NOT paused`;
    for (const event of missed) await this.fire(listener, event);
  }

  private async fire(listener: Listener, event: LoggedEvent): Promise<void> {
    const { orgId, id: workflowId, version, definition } = listener;
    const { id: causeEventId, type, ref, projectId, runId, actor } = event;
    const [hasFired] = await this.db.sql<object>`
      SELECT id FROM workflow_runs
      WHERE org_id = ${orgId} AND workflow_id = ${workflowId} AND origin = 'event' AND cause_event_id = ${causeEventId}`;
    if (hasFired) return;

    const ancestry = await this.ancestry.of(event, workflowId);
    const loop = await this.loopIn(ancestry, listener);
    if (loop) {
      const skipped = { orgId, type: 'workflow.skipped', actor: PARALLAX, cause: 'workflow', ref } as const;
      return this.log.note(skipped, `event ${causeEventId} did not start workflow "${definition.name}": ${loop}`);
    }
    await this.workflowRuns.begin(
      { orgId, actor: `event ${causeEventId}`, depth: ancestry.depth + 1 },
      {
        workflowId,
        version,
        name: definition.name,
        origin: 'event',
        causeEventId,
        lineage: ancestry.lineage,
        title: truncate([type, ref].filter(Boolean).join(' on '), 200),
        input: event.decision?.detail ?? '',
        trigger: { type, ref, projectId, runId, actor },
        byStranger: ancestry.byStranger || undefined,
      },
    );
  }

  /** The depth limit alone is not enough, since a workflow that fired on its own steps would multiply at each link. */
  private async loopIn({ lineage, depth }: EventAncestry, { orgId, id }: Listener): Promise<string | undefined> {
    if (lineage.includes(id)) return 'the workflow itself led to it';
    const { chainDepth } = (await this.budgets.get(orgId)).definition;
    if (depth < chainDepth) return undefined;
    return `this may be a loop: it would be link ${depth + 1} of a chain, and chainDepth is ${chainDepth}`;
  }
}
