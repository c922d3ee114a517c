import { Injectable } from '@nestjs/common';
import { actorOf, type Caller } from '#platform/access';
import { Database } from '#platform/database';
import { conflict, notFound, Refusal } from '#platform/http';
import { contentHashOf } from '#rules';
import { nameOfActor } from '#wording';
import { WorkflowEngine } from '../runs/workflow-engine.js';
import type { Attempt, WorkflowRun } from '../runs/workflow-run.js';
import type { GateOpening } from '../runs/workflow-events.js';
import { clippedDetail, WorkflowRuns } from '../runs/workflow-runs.js';
import { AnswerSigner } from './answer-signer.js';
import { Approvers } from './approvers.js';

export interface Gate {
  run: WorkflowRun;
  attempt: Attempt & { gate: GateOpening };
}

export interface Reply {
  verdict: 'approved' | 'rejected';
  note?: string | undefined;
  /** The hash of what the person was shown. */
  contentHash?: string | undefined;
}

/** A gate's id is its run's, a dash and its place among the attempts. */
const runIdIn = (gateId: string) => gateId.replace(/-\d+$/, '');

function gateIn(run: WorkflowRun | undefined, gateId: string): Gate {
  const attempt = run?.attempts.find((tried): tried is Gate['attempt'] => tried.gate?.gateId === gateId);
  if (!run || !attempt) throw notFound('gate', gateId);
  return { run, attempt };
}

@Injectable()
export class Gates {
  constructor(
    private readonly db: Database,
    private readonly runs: WorkflowRuns,
    private readonly engine: WorkflowEngine,
    private readonly signer: AnswerSigner,
    private readonly approvers: Approvers,
  ) {}

  async get(orgId: string, gateId: string): Promise<Gate> {
    return gateIn(await this.runs.find(orgId, runIdIn(gateId)), gateId);
  }

  /** Takes the run's lock, so if two people answer at once, the second is told of the first. */
  answer(caller: Caller, gateId: string, { verdict, ...reply }: Reply): Promise<void> {
    const { orgId } = caller;
    const by = actorOf(caller);
    return this.db.transaction(async () => {
      const { id } = (await this.get(orgId, gateId)).run;
      const { run, attempt } = gateIn(await this.runs.lock(orgId, id), gateId);
      if (attempt.by)
        throw conflict('already_answered', `${nameOfActor(attempt.by)} has already answered: ${attempt.status}.`);
      if (attempt.endedAt) throw conflict('gate_closed', 'Its workflow run was canceled.');
      const obstacle = await this.approvers.obstacleFor(caller, attempt.gate);
      if (obstacle) throw new Refusal('forbidden', 'not_an_approver', obstacle);
      const contentHash = contentHashOf(attempt.gate.shown);
      if (contentHash !== attempt.gate.contentHash || contentHash !== (reply.contentHash ?? contentHash))
        throw conflict('content_changed', 'What the gate shows is not what it showed. Read it again.');

      const note = reply.note?.trim() || null;
      const type = `gate.${verdict}` as const;
      const detail = clippedDetail(`${verdict} "${attempt.step}" of "${run.name}"${note ? `: ${note}` : ''}`);
      const data = await this.signer.sign({ orgId, gateId, type, by, note, detail, contentHash });
      await this.runs.record(run, [{ type, data, detail, actor: by }]);
      await this.engine.advance(orgId, run.id);
    });
  }
}
