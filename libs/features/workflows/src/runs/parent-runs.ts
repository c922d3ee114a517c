import { Injectable } from '@nestjs/common';
import { isCanceling, RunLifecycle, Runs, workflowRunIdOf, type Ending, type Run } from '#domain/runs';
import { isWorkflowAgent, SUMMARY_TAG, workflowIdOf } from '#rules';
import { Workflows } from '../definitions/workflows.js';
import { openAttempt, type WorkflowRun } from './workflow-run.js';
import { StepRequests } from './step-requests.js';
import type { StepResult } from './workflow-events.js';
import { WorkflowRuns } from './workflow-runs.js';

/**
 * A route starts a workflow as it starts an agent: by a request and a run. That run has no runner and holds no
 * agent. It lasts as long as the workflow, so it carries the claim and the marker, and its end is written back.
 */
@Injectable()
export class ParentRuns {
  constructor(
    private readonly lifecycle: RunLifecycle,
    private readonly runs: Runs,
    private readonly steps: StepRequests,
    private readonly workflows: Workflows,
    private readonly workflowRuns: WorkflowRuns,
  ) {}

  /** Wakes the workflow run that this run is a step of, or stands for. */
  wakeWorkflow(run: Run): void {
    const id = workflowRunIdOf(run);
    if (id) this.workflowRuns.wake(run.orgId, id);
  }

  /** Locks the parent, so that it cannot be canceled unseen while a step starts. */
  async isStopping({ orgId, parent }: WorkflowRun): Promise<boolean> {
    const run = parent && (await this.runs.lock(orgId, parent.runId));
    return !!run && (isCanceling(run) || (run.status === 'canceled' && run.forced));
  }

  /** Updates the parent run, if any, from the workflow run. The parent keeps its item in flight while any step works. */
  async follow(run: WorkflowRun): Promise<void> {
    const parent = run.parent && (await this.runs.lock(run.orgId, run.parent.runId));
    if (!parent || parent.endedAt) return;
    const results = run.ending ? await this.steps.unawaited(run) : [];
    if (run.ending && !results.includes(undefined)) {
      const ending = isCanceling(parent) ? { status: 'canceled' as const } : endingOf(run, results);
      return void (await this.lifecycle.end(parent, ending, parent.agentProfile));
    }
    const { step, gate } = openAttempt(run) ?? {};
    const place = gate ? `Waiting for a person at the gate "${step}".` : `At the step "${step}".`;
    await this.lifecycle.advance(parent, {
      status: 'running',
      reason: run.ending ? 'Waiting for its last steps to end.' : place,
    });
  }

  /** Begins the workflow that the run stands for, if it stands for one. */
  async beginWorkflow(run: Run): Promise<void> {
    if (!isWorkflowAgent(run.agentProfile)) return;
    const { id: runId, orgId, depth, title, routeId, itemId, projectId, trigger, execution } = run;
    const { id: workflowId, version, definition } = await this.workflows.get(orgId, workflowIdOf(run.agentProfile));
    const { prompt: input, timeoutSeconds, approvalTimeoutSeconds } = execution;
    await this.lifecycle.advance(run, { status: 'running' });
    await this.workflowRuns.begin(
      { id: workflowRunIdOf(run), orgId, depth, actor: routeId ? `route ${routeId}` : run.agentProfile },
      {
        workflowId,
        version,
        name: definition.name,
        title,
        input,
        origin: 'route',
        trigger: { type: trigger.type, ref: trigger.ref, url: trigger.url, projectId, runId },
        causeEventId: run.eventId,
        byStranger: trigger.byStranger,
        parent: { runId, routeId, priority: run.route?.priority ?? 0, itemId, timeoutSeconds, approvalTimeoutSeconds },
      },
    );
  }
}

/** `unawaited` has the results of the steps that the workflow did not wait for. */
function endingOf({ ending, error, attempts, name }: WorkflowRun, unawaited: (StepResult | undefined)[]): Ending {
  if (ending !== 'completed') return { status: ending === 'canceled' ? ending : 'failed', error };
  const unsuccessful = unawaited.find((result) => result?.status !== 'completed');
  if (unsuccessful)
    return { status: unsuccessful.status === 'canceled' ? 'canceled' : 'failed', error: unsuccessful.error };
  const { summary = `All the steps of "${name}" were taken.` } =
    [...attempts, ...unawaited].findLast((result) => result?.status === 'completed' && result.summary) ?? {};
  return { status: 'completed', output: `${SUMMARY_TAG}: ${summary}` };
}
