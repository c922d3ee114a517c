import { Injectable } from '@nestjs/common';
import { runnerTopic, type RunnerRemoval } from '#domain/fleet';
import { Database, json, signal, sql } from '#platform/database';
import { Hook, PARALLAX } from '#platform/events';
import { conflict, invalid } from '#platform/http';
import { clipToLine, QUESTION_LIMITS } from '#rules';
import { obstacleToAsking } from './asking.js';
import type { ControlDto } from './protocol/protocol.dto.js';
import type { AnswerDto, ClarificationDto } from './run-controls.dto.js';
import { RunLifecycle } from './run-lifecycle.js';
import { SIGNAL_RUN } from './run-sql.js';
import { isAnswered, isCanceling, type OpenApproval, type Run } from './run.entity.js';
import { Runs } from './runs.js';
import { obstacleToSteering } from './steers.js';

const FORCED = 'Canceled by force, without word from its runner. The agent may still be working.';

/** Cancels, answers and steers runs. Each control reaches the runner through its long poll. */
@Injectable()
export class RunControls {
  /** A run that has begun was asked to stop. */
  readonly cancelRequested = new Hook<Run>();
  /** A run's agent has said that it is stuck. The run is locked, and stays active until the agent ends it. */
  readonly stuck = new Hook<{ run: Run; reason: string }>();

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
      if (run.endedAt) throw hasEnded(run);
      if (!hasBegun(run)) return void (await this.lifecycle.end(run, { status: 'canceled' }, actor));
      await this.askToStop(run, actor, 'was asked to stop');
      if (force) await this.lifecycle.end(run, { status: 'canceled', forced: true, error: FORCED }, actor);
    });
  }

  /**
   * Cancels a run whose work is no longer wanted, in the caller's transaction. It ends as canceled and says why, even if
   * its agent finishes first. `why` is a clause, such as "ada closed acme/shop#7".
   */
  async stop({ orgId, id }: Pick<Run, 'orgId' | 'id'>, actor: string, why: string): Promise<void> {
    const run = await this.runs.lock(orgId, id);
    if (run.endedAt) return;
    const reason = `Stopped, since ${why.replace(/\.$/, '')}.`;
    if (hasBegun(run)) await this.askToStop(run, actor, `is stopped, since ${why}`, reason);
    else await this.lifecycle.end(run, { status: 'canceled', error: reason }, actor);
  }

  answer(orgId: string, id: string, actor: string, { choice, approvalId }: AnswerDto): Promise<void> {
    return this.db.transaction(async () => {
      const run = await this.runs.lock(orgId, id);
      const approval = unansweredIn(run, 'approval', approvalId);
      if (!approval.choices.includes(choice)) {
        throw invalid([
          { path: ['choice'], message: `must be one that the agent offers: ${approval.choices.join(', ')}` },
        ]);
      }
      await this.send(run, { type: 'approval', approvalId: approval.id, choice });
      await this.lifecycle.record(run, 'run.approval_answered', actor, `was answered "${choice}"`);
    });
  }

  clarify(orgId: string, id: string, actor: string, { answer, approvalId }: ClarificationDto): Promise<void> {
    return this.db.transaction(async () => {
      const run = await this.runs.lock(orgId, id);
      const question = unansweredIn(run, 'clarify', approvalId);
      await this.send(run, { type: 'clarify', approvalId: question.id, text: answer });
      await this.lifecycle.record(run, 'run.approval_answered', actor, 'had its question answered');
    });
  }

  /** Returns the `seq` under which the run tells what became of the text. */
  steer(orgId: string, id: string, actor: string, text: string): Promise<number> {
    return this.db.transaction(async () => {
      const run = await this.runs.lock(orgId, id);
      if (run.endedAt) throw hasEnded(run);
      const obstacle = obstacleToSteering(run);
      if (obstacle) throw conflict('cannot_steer', obstacle);
      await this.lifecycle.record(run, 'run.steered', actor, 'was sent a text to steer it');
      return this.send(run, { type: 'steer', text });
    });
  }

  /** Lets a run that has waited out a usage limit go on. The caller holds its lock. */
  async endLimitWait(run: Run): Promise<void> {
    await this.db.sql`
      UPDATE runs SET limit_wait = NULL, status_reason = 'Its wait is over, and its runner is starting it again.',
        progressed_at = now()
      WHERE id = ${run.id}`;
    await this.send(run, { type: 'continue' });
    await this.lifecycle.record(run, 'run.continued', PARALLAX, 'goes on after a usage limit');
  }

  /** Keeps a question until the run ends, and tells its runner. A second one is added to the first. */
  noteQuestion(orgId: string, id: string, text: string): Promise<void> {
    return this.db.transaction(async () => {
      const run = await this.runs.lock(orgId, id);
      if (run.endedAt) throw hasEnded(run);
      const obstacle = obstacleToAsking(run);
      if (obstacle) throw conflict('cannot_ask', `${obstacle} Decide as well as you can, or say why you stopped.`);
      if (run.question?.includes(text)) return;
      const question = run.question ? `${run.question}\n\n${text}` : text;
      if (question.length > QUESTION_LIMITS.question)
        throw conflict('cannot_ask', `A run's questions may have ${QUESTION_LIMITS.question} characters in all.`);
      await this.db.sql`UPDATE runs SET question = ${question} WHERE id = ${id}`;
      if (!run.question) await this.send(run, { type: 'asked' });
    });
  }

  /** Returns false, and changes nothing, if the run is already stuck for this reason. */
  markStuck(orgId: string, id: string, reason: string): Promise<boolean> {
    return this.db.transaction(async () => {
      const before = await this.runs.lock(orgId, id);
      if (before.endedAt) throw hasEnded(before);
      if (before.stuckReason === reason) return false;
      const run = await this.db.one<Run>`
        UPDATE runs SET stuck_reason = ${reason}, awaits_help = true, updated_at = now() WHERE id = ${id}
        RETURNING *, ${SIGNAL_RUN}`;
      if (run.trigger.followUp)
        await this.db
          .sql`UPDATE runs SET stuck_reason = ${reason} WHERE id = ${run.trigger.parentRunId} AND ended_at IS NULL`;
      await this.lifecycle.record(run, 'run.stuck', run.agentProfile, `is stuck: ${clipToLine(reason, 500)}`);
      await this.stuck.emit({ run, reason });
      return true;
    });
  }

  /** The run keeps its reason, but is no longer listed as waiting for help. */
  dismissStuck(orgId: string, id: string): Promise<void> {
    return this.db.transaction(async () => {
      await this.runs.lock(orgId, id);
      await this.db.sql`UPDATE runs SET awaits_help = false WHERE id = ${id}`;
    });
  }

  /** Refuses while the runner has runs, unless its removal is forced. */
  async cancelRunsOf({ orgId, runnerId, actor, cancelRuns }: RunnerRemoval): Promise<void> {
    const runs = await this.db.sql<Pick<Run, 'id'>>`
      SELECT id FROM runs WHERE org_id = ${orgId} AND runner_id = ${runnerId} AND ended_at IS NULL FOR NO KEY UPDATE`;
    if (runs.length && !cancelRuns) {
      const ids = runs.map(({ id }) => id).join(', ');
      throw conflict(
        'runner_has_runs',
        `The runner still has ${ids}, whose agent may be working. Forget it with --cancel-runs to cancel them.`,
      );
    }
    for (const { id } of runs) await this.cancel(orgId, id, actor, true);
  }

  private async askToStop(run: Run, actor: string, detail: string, reason?: string): Promise<void> {
    if (isCanceling(run)) return;
    await this.send(run, { type: 'cancel', text: reason });
    await this.lifecycle.record(run, 'run.cancel_requested', actor, detail);
    await this.cancelRequested.emit(run);
  }

  private async send(run: Run, control: Omit<ControlDto, 'runId' | 'seq'>): Promise<number> {
    const controls = [...run.controls, { ...control, runId: run.id, seq: run.controls.length + 1 }];
    await this.db.sql`
      UPDATE runs SET controls = ${json(controls)}, updated_at = now() WHERE id = ${run.id}
      RETURNING ${SIGNAL_RUN}, ${signal(sql`${runnerTopic(run.orgId, run.runnerId ?? '')}`)}`;
    return controls.length;
  }
}

/** A workflow's own run begins without a runner. */
const hasBegun = ({ claimedAt, startedAt }: Run) => !!(claimedAt ?? startedAt);

const hasEnded = ({ status }: Run) => conflict('run_ended', `The run has already ${status}.`);

/** The question that an answer of this kind is for. */
function unansweredIn(run: Run, kind: OpenApproval['kind'], meantId: string | undefined): OpenApproval {
  const { approval, status } = run;
  // The runner denies an open question as it stops the agent, so an answer would never arrive.
  if (isCanceling(run) && !run.endedAt)
    throw conflict('run_stopping', 'The run is being stopped, so it takes no answer.');
  if (!approval) {
    const state = run.endedAt
      ? `has ended as ${status}. To go on with its work, retry it`
      : 'is not waiting for an answer or an approval';
    throw conflict('not_awaiting_approval', `The run ${state}.`);
  }
  if ((meantId ?? approval.id) !== approval.id) {
    throw conflict('approval_changed', 'The run has moved on to another question. Read that one before you answer.');
  }
  if (approval.kind !== kind) {
    const asks =
      kind === 'approval' ? 'a question, which takes an answer in words' : 'for approval, which takes a choice';
    throw conflict('wrong_kind_of_answer', `The agent asks ${asks}.`);
  }
  if (isAnswered(run)) throw conflict('already_answered', 'This approval has already been answered.');
  return approval;
}
