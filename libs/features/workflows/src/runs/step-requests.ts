import { Injectable } from '@nestjs/common';
import { Items, type StoredItem } from '#domain/projects';
import { isCanceling, RunControls, type Execution, type Run, type RunTrigger } from '#domain/runs';
import { Admissions, IS_STILL_OPEN, Requests, type Admission, type Work, type WorkRequest } from '#pipeline/agent-lock';
import { RouteAdmission } from '#pipeline/routing';
import { Database } from '#platform/database';
import { PARALLAX } from '#platform/events';
import {
  compilePattern,
  DEFAULT_TIMEOUT_SECONDS,
  laneContextOfItem,
  laneTerms,
  passesIf,
  plainExecution,
  truncate,
  type LaneContext,
  type StepOf,
} from '#rules';
import type { WorkflowRun } from './workflow-run.js';
import { abridged } from './step-text.js';
import type { StepResult } from './workflow-events.js';

const LONGEST_OUTPUT = 150_000;

interface StepWork extends Work {
  kind: 'step';
  workflowId: string;
  trigger: RunTrigger;
  execution: Execution;
}

/** The agent that a step asks, and what it asks for. */
export interface StepAssignment extends Pick<Execution, 'prompt' | 'inputs'> {
  profile: string;
  runnerId?: string;
}

/** A step's work joins an agent's line as any other does, under the same budgets, pauses and order. */
@Injectable()
export class StepRequests {
  constructor(
    private readonly db: Database,
    private readonly requests: Requests,
    private readonly controls: RunControls,
    private readonly routes: RouteAdmission,
    private readonly items: Items,
    admissions: Admissions,
  ) {
    admissions.register<StepWork>('step', async ({ request: { orgId, title, work }, item }) => {
      const { trigger, execution } = work;
      const lapse = trigger.parentRunId && item && (await this.recheck(orgId, trigger.parentRunId, item));
      return lapse || { run: { route: null, routeVersion: null, title, trigger, execution } };
    });
  }

  /** Returns the request's id. */
  async make(run: WorkflowRun, step: StepOf<'agent' | 'shell'>, { profile, runnerId, prompt, inputs }: StepAssignment) {
    const { id: workflowRunId, orgId, workflowId, depth, parent, byStranger } = run;
    const { ref, url, projectId } = run.trigger;
    const timeoutSeconds = step.timeoutSeconds ?? parent?.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS;
    const work: StepWork = {
      kind: 'step',
      workflowId,
      onBehalfOfRoute: parent?.routeId ?? undefined,
      ...((step.type === 'shell' || step.wait || parent) && {
        whyNoRetry: `It is a step of the workflow run ${workflowRunId}, which has its result. Start the workflow again.`,
      }),
      trigger: {
        type: 'manual',
        ref: ref ?? undefined,
        url: url ?? undefined,
        byStranger,
        workflowRunId,
        parentRunId: parent?.runId,
        onBehalfOfRoute: parent?.routeId ?? undefined,
      },
      execution: {
        ...plainExecution(prompt, timeoutSeconds, parent?.approvalTimeoutSeconds),
        inputs,
        ...(step.type === 'agent' && laneTerms(step.execution ?? {}, await this.laneContextOf(run, step.name))),
      },
    };
    // The parent run has the item in flight, so its steps take turns under a key of their own.
    const item = parent?.itemId ? { itemId: parent.itemId, itemKey: `steps on ${parent.itemId}` } : {};
    const { id } = await this.requests.add({
      orgId,
      target: { profile },
      runnerId,
      depth,
      work,
      title: truncate(`${step.name}: ${run.title}`, 200),
      ref,
      projectId,
      priority: parent?.priority,
      ...item,
      eventId: run.causeEventId,
    });
    return id;
  }

  /** Undefined while it waits or runs. `passIf` judges the whole answer, of which a result keeps only a part. */
  async resultOf(requestId: string, passIf?: string): Promise<StepResult | undefined> {
    const { isDropped, reason, id, status, output, summary, error } = await this.db.one<
      Run & Pick<WorkRequest, 'reason'> & { isDropped: boolean }
    >`
      SELECT q.status = 'dropped' AS is_dropped, q.reason, r.id, r.status, r.output, r.summary, r.error
      FROM requests q LEFT JOIN runs r ON r.id = q.run_id WHERE q.id = ${requestId}`;
    if (isDropped) return { status: 'canceled', error: `Its request was dropped: ${reason}` };
    if (status !== 'completed' && status !== 'failed' && status !== 'canceled') return undefined;
    const said = { runId: id, output: abridged(output ?? '', LONGEST_OUTPUT), summary: summary ?? undefined };
    if (status === 'completed' && passIf !== undefined && !passesIf(compilePattern(passIf), output ?? ''))
      return { ...said, status: 'failed', error: `The agent did not pass it: ${summary ?? 'it gave no summary.'}` };
    return { ...said, status, error: error ?? undefined };
  }

  /** The result of each step that the run did not wait for, or undefined for one that still waits or runs. */
  async unawaited({ attempts }: WorkflowRun): Promise<(StepResult | undefined)[]> {
    const results = [];
    for (const { requestId, runId } of attempts) if (requestId && !runId) results.push(await this.resultOf(requestId));
    return results;
  }

  /** Drops the run's requests that wait, and asks those that have begun to stop. */
  async withdraw({ orgId, attempts }: WorkflowRun, actor: string): Promise<void> {
    const ids = attempts.flatMap(({ requestId }) => requestId ?? []);
    const open = await this.db.sql<{ id: string }>`SELECT id FROM requests WHERE id = ANY(${ids}) AND ${IS_STILL_OPEN}`;
    for (const request of open)
      await this.requests.drop(orgId, request, 'its workflow was canceled', { actor, cause: 'workflow' });
    // This is read after the drops, so that a request that started meanwhile is found.
    const active = await this.db.sql<{ id: string }>`
      SELECT id FROM runs WHERE request_id = ANY(${ids}) AND ended_at IS NULL FOR NO KEY UPDATE`;
    for (const { id } of active) await this.controls.cancel(orgId, id, actor, false);
  }

  /** Each step has a lane of its own, which it comes back to on every loop. */
  private async laneContextOf({ id, parent }: WorkflowRun, name: string): Promise<LaneContext> {
    const item = parent?.itemId ? await this.items.get(parent.itemId) : undefined;
    return { ...(item && laneContextOfItem(item)), owner: id, name };
  }

  /** A route's workflow waits in its steps' lines. Until one step has begun, each is checked as a route's request is. */
  private async recheck(orgId: string, parentRunId: string, item: StoredItem): Promise<Admission | undefined> {
    const parent = await this.db.one<Pick<Run, 'controls' | 'endedAt'> & { hasBegun: boolean }>`
      SELECT controls, ended_at,
        EXISTS (SELECT FROM runs WHERE item_id = ${item.id} AND trigger->>'parentRunId' = ${parentRunId}) AS has_begun
      FROM runs WHERE id = ${parentRunId}`;
    if (parent.endedAt || isCanceling(parent)) return { drop: 'its workflow was canceled' };
    const lapse = parent.hasBegun ? undefined : await this.routes.recheck(orgId, parentRunId, item);
    if (lapse && 'drop' in lapse) await this.controls.cancel(orgId, parentRunId, PARALLAX, false);
    return lapse;
  }
}
