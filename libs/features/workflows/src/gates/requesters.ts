import { Injectable } from '@nestjs/common';
import { descriptionOf } from '#descriptions';
import type { Run } from '#domain/runs';
import { UNKNOWN_ACTOR } from '#pipeline/collectors';
import type { RouteWork } from '#pipeline/routing';
import { Database } from '#platform/database';
import { PARALLAX, type LoggedEvent } from '#platform/events';
import { triggeringAction, type Authorship, type Item } from '#rules';
import { personIdIn } from '#wording';
import { runIdOf, streamOf, type Requester } from '../runs/workflow-events.js';
import type { WorkflowRun } from '../runs/workflow-run.js';
import { WorkflowRuns } from '../runs/workflow-runs.js';

/** Bounds the walk through causes and retries. It is far above the longest chain that the budgets allow by default. */
const MOST_LINKS = 200;

/** The causes of events whose actor is not an account on a tracker. */
const NOT_FROM_TRACKER = /^(api|schedule|workflow|alert|run|route-saved|project-saved)$/;

/** What the walk has found so far. */
interface Trail {
  orgId: string;
  /** The runs and workflow runs that led to the work, by id. */
  links: Set<string>;
  requesters: Map<string, Requester>;
}

/**
 * Finds who asked for a workflow run's work: whoever started or retried it, opened its item or fired its route.
 * Where an earlier run caused it, those who asked for that run count too.
 */
@Injectable()
export class Requesters {
  constructor(
    private readonly db: Database,
    private readonly workflowRuns: WorkflowRuns,
  ) {}

  async of({ orgId, id }: WorkflowRun): Promise<Requester[]> {
    const trail: Trail = { orgId, links: new Set([id]), requesters: new Map() };
    let followed = 0;
    // Iterating over a set also visits what is added meanwhile.
    for (const link of trail.links) {
      if (++followed > MOST_LINKS) break;
      if (link.startsWith('wfr_')) await this.followWorkflowRun(trail, link);
      else await this.followRun(trail, link);
    }
    return [...trail.requesters.values()];
  }

  private async followWorkflowRun(trail: Trail, id: string): Promise<void> {
    const run = await this.workflowRuns.find(trail.orgId, id);
    if (!run) return;
    await this.note(trail, [run.startedBy, run.trigger.actor]);
    for (const earlier of [run.parent?.runId, run.trigger.runId, run.retryOf]) if (earlier) trail.links.add(earlier);
    await this.followEvents(trail, await this.db.sql`SELECT * FROM events WHERE id = ${run.causeEventId}`);
  }

  private async followRun(trail: Trail, id: string): Promise<void> {
    const [run] = await this.db.sql<Run>`SELECT * FROM runs WHERE org_id = ${trail.orgId} AND id = ${id}`;
    if (!run) return;
    const { orgId, requestId, itemId, route, projectId, trigger } = run;
    const [request] = await this.db.sql<{ work: RouteWork | { kind: '' }; retryOf: string | null }>`
      SELECT work, retry_of FROM requests WHERE id = ${requestId}`;
    const retryOf = request?.retryOf;
    for (const earlier of [retryOf, trigger.workflowRunId, trigger.parentRunId]) if (earlier) trail.links.add(earlier);

    await this.followEvents(
      trail,
      await this.db.sql`
        SELECT * FROM events WHERE id = ${run.eventId}
        UNION ALL SELECT * FROM events WHERE org_id = ${orgId} AND run_id = ${retryOf} AND type = 'run.retried'
        UNION ALL (SELECT * FROM events WHERE ${!itemId} AND org_id = ${orgId} AND type = 'request.made'
          AND decision->>'requestId' = ${requestId} ORDER BY id DESC LIMIT 1)`,
    );

    const [item] = await this.db.sql<{ snapshot: Item; authorship: Authorship | null }>`
      SELECT snapshot, authorship FROM items WHERE id = ${itemId}`;
    if (!item) return;
    const { snapshot, authorship } = item;
    const work = request?.work.kind === 'route' ? request.work : undefined;
    const acts = authorship ? [authorship.author] : [];
    if (authorship && route && work) acts.push(triggeringAction(route, { ...work, item: snapshot }, authorship));
    for (const { run: cause } of acts) if (cause) trail.links.add(cause.id);
    const commenters = work?.occurrences?.filter(({ type }) => type !== 'check_failed').map(({ author }) => author);
    const author = authorship?.author.by ?? snapshot.author;
    await this.note(trail, [work?.askedBy]);
    await this.note(trail, [author, ...acts.map(({ by }) => by), ...(commenters ?? [])], projectId);
  }

  private async followEvents(trail: Trail, events: LoggedEvent[]): Promise<void> {
    for (const { actor, cause, projectId, runId, causeRunId, stream } of events) {
      const workflowRunId = stream?.startsWith(streamOf('')) && runIdOf(stream);
      for (const earlier of [runId, causeRunId, workflowRunId]) if (earlier) trail.links.add(earlier);
      // Whoever saved a route did not ask for each item of its backlog.
      if (cause.endsWith('-saved')) continue;
      const isOnTracker = !runId && !NOT_FROM_TRACKER.test(cause) && !personIdIn(actor);
      await this.note(trail, isOnTracker ? actor.split(', ') : [actor], isOnTracker ? projectId : null);
    }
  }

  /** An actor that is no person counts as an account only on the tracker of `projectId`. */
  private async note(trail: Trail, actors: (string | null | undefined)[], projectId: string | null = null) {
    const [tracker] = await this.db.sql<{ provider: string; apiUrl: string | null }>`
      SELECT provider, api_url FROM projects WHERE org_id = ${trail.orgId} AND id = ${projectId}
      ORDER BY removed_at DESC NULLS FIRST LIMIT 1`;
    const hasAccounts = tracker && descriptionOf(tracker.provider)?.account;
    for (const actor of actors) {
      if (!actor || actor === UNKNOWN_ACTOR || actor === PARALLAX) continue;
      const personId = personIdIn(actor);
      if (personId) trail.requesters.set(personId, { personId });
      else if (hasAccounts) trail.requesters.set(`${projectId} ${actor}`, { account: actor, tracker });
    }
  }
}
