import { Injectable } from '@nestjs/common';
import { Items } from '#domain/projects';
import { RunLifecycle, Runs, type Run } from '#domain/runs';
import { Requests, UNTRUSTED } from '#pipeline/agent-lock';
import { Database } from '#platform/database';
import { Hook } from '#platform/events';
import { conflict } from '#platform/http';
import { projectIdsOf, targetOf } from '#rules';
import { RouteRenames } from '../absence/route-renames.js';
import { Claims } from '../claims.js';
import { mergeWork, type RouteWork } from '../route-work.js';
import { Routes } from '../routes/routes.js';
import { isHeldAsUntrusted } from '../trust-check.js';

@Injectable()
export class Retries {
  /** The run's request has been made again. A handler may refuse by throwing. */
  readonly retried = new Hook<{ run: Run; requestId: string; actor: string }>();

  constructor(
    private readonly db: Database,
    private readonly runs: Runs,
    private readonly lifecycle: RunLifecycle,
    private readonly requests: Requests,
    private readonly items: Items,
    private readonly routes: Routes,
    private readonly claims: Claims,
    private readonly renames: RouteRenames,
  ) {}

  /** Makes the run's request again and returns its id. A run is retried once, however often this is called. */
  retry(orgId: string, runId: string, actor: string): Promise<string> {
    return this.db.transaction(async () => {
      const { projectId, itemId } = await this.runs.get(orgId, runId);
      if (projectId && itemId) await this.renames.catchUpWithHistory(orgId, projectId, itemId);
      const run = await this.runs.lock(orgId, runId);
      if (run.status !== 'failed' && run.status !== 'canceled') {
        throw conflict('not_retryable', `Only a failed or canceled run can be retried, and this one is ${run.status}.`);
      }
      const earlier = await this.requests.retryOf(run.id);
      if (earlier?.runId) throw conflict('already_retried', `The run was already retried, as ${earlier.runId}.`);
      if (earlier) return earlier.id;

      const requestId =
        run.routeId && run.itemId ? await this.rearm(run, run.routeId, run.itemId) : await this.repeat(run);
      await this.retried.emit({ run, requestId, actor });
      await this.lifecycle.record(run, 'run.retried', actor, `will be tried again, as request ${requestId}`);
      return requestId;
    });
  }

  private async rearm(run: Run, routeId: string, itemId: number): Promise<string> {
    const item = await this.items.lock(itemId);
    const route = (await this.routes.find(run.orgId, routeId))?.definition;
    if (!route?.enabled) throw conflict('route_unavailable', `The run's route "${routeId}" was deleted or disabled.`);
    if (!projectIdsOf(route).includes(item.snapshot.projectId))
      throw conflict('route_unavailable', `The run's route "${routeId}" no longer watches ${item.snapshot.projectId}.`);
    const later = await this.runs.laterOfSameRoute(run);
    if (later) throw conflict('already_retried', `The route has run for this item since, as ${later}.`);
    const { work } = await this.requests.get<RouteWork>(run.orgId, run.requestId);
    const { ref, isClosed } = item.snapshot;
    // The request would only be dropped at its turn.
    if (!work.posted && !item.watched) throw conflict('item_gone', `${ref} is gone, or no longer watched.`);
    if (!work.posted && isClosed && !work.wasClosed)
      throw conflict('item_closed', `${ref} has been closed since. Reopen it first.`);

    await this.claims.release(itemId, routeId);
    await this.items.forgetDrop(item, routeId);
    const open = (await this.requests.openFor<RouteWork>([itemId])).find(
      (request) => request.routeId === routeId && !isHeldAsUntrusted(request),
    );
    if (!open) return this.repeat(run, { target: targetOf(route), priority: route.priority });
    await this.requests.update({ ...open, work: mergeWork(work, open.work) });
    return open.id;
  }

  private async repeat(run: Run, routed: object = {}): Promise<string> {
    const original = await this.requests.get(run.orgId, run.requestId);
    if (original.work.whyNoRetry) throw conflict('not_retryable', original.work.whyNoRetry);
    const again = {
      ...original,
      target: { profile: run.agentProfile },
      ...routed,
      depth: 1,
      retryOf: run.id,
      waived: original.waived.filter((code) => code === UNTRUSTED),
    };
    return (await this.requests.add(again)).id;
  }
}
