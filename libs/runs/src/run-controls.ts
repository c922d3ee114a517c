import { Injectable } from '@nestjs/common';
import { Database, json, signal, sql } from '#database';
import { runnerTopic } from '#fleet';
import { conflict, invalid } from '#http';
import type { ControlDto } from './protocol/protocol.dto.js';
import { RunLifecycle } from './run-lifecycle.js';
import type { Run } from './run.entity.js';
import { Runs } from './runs.js';

const FORCED = 'Canceled by force, without word from its runner. The agent may still be working.';

export const isCanceling = ({ controls }: Pick<Run, 'controls'>) => controls.some(({ type }) => type === 'cancel');

/** What a person can say to a run. It reaches the runner through its long poll. */
@Injectable()
export class RunControls {
  constructor(
    private readonly db: Database,
    private readonly runs: Runs,
    private readonly lifecycle: RunLifecycle,
  ) {}

  /** A claimed run stays active until its runner says that it has stopped, unless forced. */
  cancel(orgId: string, id: string, actor: string, force: boolean): Promise<void> {
    return this.db.transaction(async () => {
      const run = await this.runs.lock(orgId, id);
      if (run.status === 'canceled') return;
      if (run.endedAt) throw conflict('run_ended', `The run has already ${run.status}.`);
      if (run.claimedAt && !isCanceling(run)) {
        await this.send(run, { type: 'cancel' });
        await this.lifecycle.record(run, 'run.cancel_requested', actor, 'was asked to stop');
      }
      if (!run.claimedAt) await this.lifecycle.end(run, { status: 'canceled' }, actor);
      else if (force) await this.lifecycle.end(run, { status: 'canceled', forced: true, error: FORCED }, actor);
    });
  }

  answer(orgId: string, id: string, actor: string, choice: NonNullable<ControlDto['choice']>): Promise<void> {
    return this.db.transaction(async () => {
      const run = await this.runs.lock(orgId, id);
      const { approval } = run;
      if (!approval) throw conflict('not_awaiting_approval', `The run is ${run.status}, not awaiting approval.`);
      if (run.controls.some(({ approvalId }) => approvalId === approval.id)) {
        throw conflict('already_answered', 'This approval has already been answered.');
      }
      if (!approval.choices.includes(choice)) {
        throw invalid([
          { path: ['choice'], message: `must be one that the agent offers: ${approval.choices.join(', ')}` },
        ]);
      }
      await this.send(run, { type: 'approval', approvalId: approval.id, choice });
      await this.lifecycle.record(run, 'run.approval_answered', actor, `was answered "${choice}"`);
    });
  }

  private async send(run: Run, control: Omit<ControlDto, 'runId' | 'seq'>): Promise<void> {
    const controls = [...run.controls, { ...control, runId: run.id, seq: run.controls.length + 1 }];
    await this.db.sql`UPDATE runs SET controls = ${json(controls)}, updated_at = now() WHERE id = ${run.id}`;
    await this.db.sql`SELECT ${signal(sql`${runnerTopic(run.orgId, run.runnerId ?? '')}`)}`;
  }
}
