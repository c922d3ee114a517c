import { Injectable } from '@nestjs/common';
import { Agents } from '#domain/fleet';
import { isCanceling, RunControls, Runs, type Execution, type Findings, type Run, type RunTrigger } from '#domain/runs';
import { Admissions, Requests, type Work } from '#pipeline/agent-lock';
import { PARALLAX } from '#platform/events';
import { faultsIn, plainExecution, truncate, type Receipt } from '#rules';
import { fixPrompt, reviewPrompt } from './prompts.js';

const HIGHEST_PRIORITY = 2 ** 31 - 1;

const WITHDRAWN = 'the run that it was for was canceled';

interface FollowUpWork extends Work {
  kind: 'follow-up';
  trigger: RunTrigger;
  execution: Execution;
}

export type JudgedRun = Run & { findings: Findings };

/** A follow-up's run, or else why it will have none. */
export interface FollowUpResult {
  run?: Run;
  droppedFor?: string | null;
}

export interface FollowUpProgress {
  runId: string | null;
  result?: FollowUpResult;
}

/** A fix or a review joins an agent's line as any other work does, under the same budgets and pauses. */
@Injectable()
export class FollowUps {
  constructor(
    private readonly requests: Requests,
    private readonly runs: Runs,
    private readonly controls: RunControls,
    private readonly agents: Agents,
    admissions: Admissions,
  ) {
    admissions.register<FollowUpWork>('follow-up', async ({ request: { orgId, title, work } }) => {
      if (isCanceling(await runs.get(orgId, work.trigger.parentRunId!))) return { drop: WITHDRAWN };
      return { run: { route: null, routeVersion: null, title, trigger: work.trigger, execution: work.execution } };
    });
  }

  async ask(
    run: JudgedRun,
    kind: 'fix' | 'review',
  ): Promise<{ requestId: string; followUp: Receipt['followUps'][number] }> {
    const { id: parentRunId, orgId, depth, projectId, itemId, eventId } = run;
    const { type, ref, url, byStranger } = run.trigger;
    const onBehalfOfRoute = run.routeId ?? run.trigger.onBehalfOfRoute;
    const profile = kind === 'fix' ? run.agentProfile : run.execution.terms!.reviewer!;
    const [agent] = await this.agents.list(orgId, [profile]);
    const isOnSameRunner = !!agent?.runnerIds.includes(run.runnerId!);
    const work: FollowUpWork = {
      kind: 'follow-up',
      onBehalfOfRoute,
      whyNoRetry: `It is a ${kind} for ${parentRunId}. Retry that run instead.`,
      trigger: { type, ref, url, byStranger, onBehalfOfRoute, parentRunId, followUp: kind },
      execution: kind === 'fix' ? await this.fixExecution(run) : reviewExecution(run, isOnSameRunner),
    };
    const { priority } = await this.requests.get(orgId, run.requestId);
    // It has no item key, since the judged run has the item in flight. Work that has begun goes before work that has not.
    const { id: requestId } = await this.requests.add({
      orgId,
      target: { profile },
      work,
      depth,
      projectId,
      itemId,
      eventId,
      ref,
      title: truncate(`${kind === 'fix' ? 'Fix' : 'Review'}: ${run.title}`, 200),
      runnerId: run.findings.lane && isOnSameRunner ? run.runnerId : null,
      priority: Math.min(priority + 1, HIGHEST_PRIORITY),
    });
    const reason = truncate(faultsIn(run.findings).join('\n'), 4000);
    return { requestId, followUp: { kind, runId: null, agentProfile: profile, reason } };
  }

  async isKnown(orgId: string, profile: string): Promise<boolean> {
    return (await this.agents.list(orgId, [profile])).length > 0;
  }

  /** There is no result while it waits or runs. */
  async progressOf(orgId: string, requestId: string): Promise<FollowUpProgress> {
    const { status, reason, runId } = await this.requests.get(orgId, requestId);
    if (status === 'dropped') return { runId, result: { droppedFor: reason } };
    const run = runId ? await this.runs.get(orgId, runId) : undefined;
    return run?.endedAt ? { runId, result: { run } } : { runId };
  }

  async withdraw(orgId: string, id: string): Promise<void> {
    await this.requests.drop(orgId, { id }, WITHDRAWN, { actor: PARALLAX, cause: 'run' });
    // This is read after the drop, so that a request that started meanwhile is found.
    const { runId } = await this.requests.get(orgId, id);
    if (runId && !(await this.runs.lock(orgId, runId)).endedAt)
      await this.controls.cancel(orgId, runId, PARALLAX, false);
  }

  /** A fix has the same lane, session and checks. The judged run counts the attempts and asks for the review. */
  private async fixExecution(run: JudgedRun): Promise<Execution> {
    const { orgId, execution, findings } = run;
    const lastFix = findings.followUps.findLast(({ kind }) => kind === 'fix')?.runId;
    return {
      ...execution,
      prompt: fixPrompt(run),
      sessionId: (lastFix ? await this.runs.get(orgId, lastFix) : run).sessionId,
      terms: { ...execution.terms, verify: execution.lane?.verify, reviewer: undefined, fixAttempts: 0 },
      pullRequest: findings.pullRequest?.url,
      lane: execution.lane && {
        ...execution.lane,
        isFix: true,
        mustAdvance: findings.checks.some(({ name, passed }) => name === 'changed' && !passed),
      },
    };
  }
}

/** A review gets the commit that was checked, if the reviewer's runner can reach it. The prompt always has the diff. */
function reviewExecution(run: JudgedRun, isOnSameRunner: boolean): Execution {
  const { timeoutSeconds, approvalTimeoutSeconds } = run.execution;
  const { lane, pullRequest } = run.findings;
  const isInReach = lane && (isOnSameRunner || lane.isPushed);
  const at = isInReach ? { ref: run.id, branch: lane.branch ?? '', base: lane.base, commit: lane.commit } : undefined;
  return {
    ...plainExecution(reviewPrompt(run, !lane || !!at), timeoutSeconds, approvalTimeoutSeconds),
    lane: {
      key: `review-${run.id}`,
      source: run.execution.lane?.source,
      repository: lane?.repository,
      readOnly: true,
      isOptional: true,
      at,
      pull: lane ? undefined : pullRequest?.number,
    },
  };
}
