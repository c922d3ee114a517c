import { Injectable, Logger, type OnApplicationBootstrap } from '@nestjs/common';
import { Items } from '#domain/projects';
import { RunControls, Runs } from '#domain/runs';
import { IS_OPEN, Pauses } from '#pipeline/agent-lock';
import { Effects } from '#pipeline/outcomes';
import { Database, Installation, sql } from '#platform/database';

const RESTORE = { actor: 'restore', cause: 'restore' };

/** A backup is out of date, so the first start after a restore pauses all work and cancels the runs that were active. */
@Injectable()
export class RestoreRecovery implements OnApplicationBootstrap {
  private readonly logger = new Logger(RestoreRecovery.name);

  constructor(
    private readonly db: Database,
    private readonly pauses: Pauses,
    private readonly runs: Runs,
    private readonly controls: RunControls,
    private readonly installation: Installation,
    private readonly effects: Effects,
    private readonly items: Items,
  ) {}

  /** This runs before the server listens or works. Replicas that start together wait for the one that does it. */
  onApplicationBootstrap(): Promise<void> {
    return this.db.transaction(async () => {
      const backupDate = await this.installation.takeRestore();
      if (!backupDate) return;
      const reason = `This was restored from a backup of ${backupDate.toISOString()}. Look at the queue, and then resume all.`;
      for (const { id } of await this.db.sql<{ id: string }>`SELECT id FROM organizations`)
        await this.pauses.pause(id, { scope: 'all', name: '' }, reason, RESTORE);

      await this.effects.markPendingAsSent();
      // The item is then read again at its request's turn, and the request is dropped if the item has a marker.
      await this.items.forgetAuthorship(sql`SELECT item_id FROM requests WHERE ${IS_OPEN}`);
      // The runners have most likely finished and forgotten these runs, and would run one again if it were sent again.
      const active = await this.db.sql<{
        orgId: string;
        id: string;
      }>`SELECT org_id, id FROM runs WHERE ended_at IS NULL`;
      for (const { orgId, id } of active)
        if (!(await this.runs.lock(orgId, id)).endedAt) await this.controls.cancel(orgId, id, RESTORE.actor, true);

      this.db.afterCommit(() =>
        this.logger.warn(`${reason} ${active.length} run(s) that were under way are canceled.`),
      );
    });
  }
}
