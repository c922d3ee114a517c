import { Injectable } from '@nestjs/common';
import type { StoredItem } from '#domain/projects';
import { RunControls, Runs, type Run } from '#domain/runs';
import { Requests } from '#pipeline/agent-lock';
import { Claims, type RouteWork } from '#pipeline/routing';
import { PARALLAX } from '#platform/events';
import { clipToLine, includesName, type Item } from '#rules';

/** Says how an item was closed, by anyone but the run that works on it. */
export interface Closing {
  /** Undefined when the tracker does not say who it was. */
  by: string | undefined;
  /** What was done to the item, such as `closed` or `archived`. */
  verb: string;
  /** The state that the item is in now, where the verb does not say it. */
  state?: string | undefined;
}

export function closingOf({ isMerged, state }: Item, by: string | undefined): Closing {
  return { by, verb: isMerged ? 'merged' : 'closed', state: state === 'closed' ? undefined : state };
}

/** Stops the work on an item that somebody has closed. */
@Injectable()
export class ClosedItems {
  constructor(
    private readonly runs: Runs,
    private readonly controls: RunControls,
    private readonly requests: Requests,
    private readonly claims: Claims,
  ) {}

  /** Stops the item's run with its steps, fixes and reviews. Call it in the transaction that stores the close. */
  async stopWork(item: Pick<StoredItem, 'id' | 'snapshot' | 'watched'>, { by, verb, state }: Closing): Promise<void> {
    const runs = await this.runs.activeOn(item.id);
    const main = runs.find(({ trigger }) => !trigger.parentRunId);
    if (!main || (item.watched && (await this.isMeantForClosed(main, item.snapshot)))) return;
    const { ref } = item.snapshot;
    const what = by ? `${clipToLine(by, 100)} ${verb} ${ref}` : `${ref} was ${verb}`;
    const why = state ? `${what} as ${state}` : what;
    // The work was not done, so the route may fire again once the item is reopened.
    if (main.routeId) await this.claims.release(item.id, main.routeId);
    for (const run of runs) await this.controls.stop(run, PARALLAX, why);
  }

  private async isMeantForClosed({ orgId, requestId, route }: Run, { state }: Item): Promise<boolean> {
    if (!route) return false;
    const { work } = await this.requests.get<RouteWork>(orgId, requestId);
    return work.wasClosed || includesName(route.match.state?.any ?? [], state);
  }
}
