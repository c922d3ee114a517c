import { Injectable, Logger, type OnApplicationBootstrap } from '@nestjs/common';
import { Items } from '#domain/projects';
import { RunControls, Runs } from '#domain/runs';
import { IS_OPEN, Pauses } from '#pipeline/agent-lock';
import { Effects } from '#pipeline/outcomes';
import { Database, Installation, sql } from '#platform/database';

const RESTORE = { actor: 'restore', cause: 'restore' };

/** The world has moved on since a backup, so the first start after a restore takes nothing in it for still true. */
@Injectable()
export class Restoration implements OnApplicationBootstrap {
  private readonly logger = new Logger(Restoration.name);

  constructor(
    private readonly db: Database,
    private readonly pauses: Pauses,
    private readonly runs: Runs,
    private readonly controls: RunControls,
    private readonly installation: Installation,
    private readonly effects: Effects,
    private readonly items: Items,
  ) {}

  /** Before the server listens or works. Replicas that start together wait here for the one that does it. */
  onApplicationBootstrap(): Promise<void> {
    return this.db.transaction(async () => {
      const backupDate = await this.installation.takeRestore();
      if (!backupDate) return;
      const reason = `This was restored from a backup of ${backupDate.toISOString()}. Look at the queue, and then resume all.`;
      for (const { id } of await this.db.sql<{ id: string }>`SELECT id FROM organizations`)
        await this.pauses.pause(id, { scope: 'all', name: '' }, reason, RESTORE);

      await this.effects.markPendingAsSent();
      // Without it a request has its item read again at its turn, and is dropped if that carries a marker by then.
      await this.items.forgetAuthorship(sql`SELECT item_id FROM requests WHERE ${IS_OPEN}`);
      // Their runners have most likely finished and forgotten them, and would take one that is sent again for new.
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
