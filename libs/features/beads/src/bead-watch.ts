import { Injectable } from '@nestjs/common';
import type { ObservedItem } from '#domain/projects';
import { isCanceling, type Run } from '#domain/runs';
import { Requests } from '#pipeline/agent-lock';
import { Database } from '#platform/database';
import { BEADS, holderOf, isBead } from '#rules';
import { BeadClaims } from './bead-claims.js';

/** Stops the work on a bead that was closed, deleted, freed or taken over outside Parallax. */
@Injectable()
export class BeadWatch {
  constructor(
    private readonly db: Database,
    private readonly requests: Requests,
    private readonly claims: BeadClaims,
  ) {}

  async stopUnwantedWork(orgId: string, items: ObservedItem[]): Promise<void> {
    const beads = items.filter(({ snapshot }) => isBead(snapshot));
    if (!beads.length) return;
    const runs = await this.db.sql<Run>`
      SELECT * FROM runs WHERE org_id = ${orgId} AND item_key = ANY(${beads.map(({ key }) => key)}) AND ended_at IS NULL`;
    for (const bead of beads) {
      const run = runs.find(({ itemKey }) => itemKey === bead.key);
      await this.follow(orgId, bead, run);
    }
  }

  private async follow(orgId: string, { id, watched, snapshot: { isClosed, assignees } }: ObservedItem, run?: Run) {
    const ending = !watched ? 'the bead was deleted' : isClosed ? 'the bead was closed' : undefined;
    if (ending) {
      for (const request of await this.requests.openFor([id]))
        await this.requests.drop(orgId, request, ending, { actor: BEADS, cause: 'read' });
    }
    if (!run || isCanceling(run) || !(await this.claims.isClaimant(run))) return;
    if (ending) return this.claims.stop(run, ending);
    // A run that is still withheld learns of another holder from its claim.
    if (run.withheld || assignees.includes(holderOf(run))) return;
    await this.claims.stop(run, assignees.length ? `the bead was given to ${assignees.join()}` : 'the bead was freed');
  }
}
