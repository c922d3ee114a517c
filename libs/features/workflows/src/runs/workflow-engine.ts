import { Injectable, Logger } from '@nestjs/common';
import { Database } from '#platform/database';
import { PARALLAX } from '#platform/events';
import { conflict } from '#platform/http';
import type { Workflow } from '#rules';
import { Workflows } from '../definitions/workflows.js';
import { nextMove } from './next-move.js';
import { openAttempt, type WorkflowRun } from './workflow-run.js';
import { ParentRuns } from './parent-runs.js';
import { StepRequests } from './step-requests.js';
import { stepEnded, StepStarter } from './step-starter.js';
import type { Ending } from './workflow-events.js';
import { WorkflowRuns, type Entry } from './workflow-runs.js';

/** Steps that wait for nothing, such as notes, must not keep a transaction and a worker for long. */
const MOVES_AT_A_TIME = 50;

function ended({ name, id }: WorkflowRun, ending: Ending, error?: string): Entry {
  const detail = `workflow "${name}" (${id}) ${ending}${error ? `: ${error}` : ''}`;
  return { type: `workflow.${ending}`, data: { error }, detail };
}

/** Advances a workflow run as far as it can go. A step's end commits with the next one's start, so neither is doubled. */
@Injectable()
export class WorkflowEngine {
  private readonly logger = new Logger(WorkflowEngine.name);

  constructor(
    private readonly db: Database,
    private readonly workflows: Workflows,
    private readonly runs: WorkflowRuns,
    private readonly starter: StepStarter,
    private readonly requests: StepRequests,
    private readonly parents: ParentRuns,
  ) {}

  advance(orgId: string, id: string): Promise<void> {
    return this.db.transaction(async () => {
      const run = await this.runs.lock(orgId, id);
      if (await this.parents.isStopping(run))
        return this.stop(run, PARALLAX, `Its run ${run.parent?.runId} was canceled.`);
      const workflow = await this.workflows.version(orgId, run.workflowId, run.version);
      for (let moves = 0, entries; !run.ending && (entries = await this.nextEntries(run, workflow));) {
        await this.record(run, entries);
        if (++moves === MOVES_AT_A_TIME) return this.runs.wake(orgId, id, 1);
      }
      await this.parents.follow(run);
    });
  }

  cancel(orgId: string, id: string, actor: string): Promise<void> {
    return this.db.transaction(async () => {
      const run = await this.runs.lock(orgId, id);
      if (run.ending === 'canceled') return;
      if (run.ending) throw conflict('workflow_run_ended', `The workflow run is over: ${run.ending}.`);
      await this.stop(run, actor, `${actor} canceled it.`);
    });
  }

  /** Undefined while the run waits, for an agent or for a person. */
  private async nextEntries(run: WorkflowRun, workflow: Workflow): Promise<Entry[] | undefined> {
    const open = openAttempt(run);
    if (!open) {
      const move = nextMove(run, workflow);
      return 'end' in move ? [ended(run, move.end, move.error)] : this.starter.start(run, workflow, move.start);
    }
    const step = workflow.steps.find(({ name }) => name === open.step);
    const passIf = step?.type === 'agent' ? step.passIf : undefined;
    const result = open.requestId && (await this.requests.resultOf(open.requestId, passIf));
    return step && result ? [stepEnded(run, step, result)] : undefined;
  }

  private async stop(run: WorkflowRun, actor: string, why: string): Promise<void> {
    await this.requests.withdraw(run, actor);
    if (!run.ending) await this.record(run, [{ ...ended(run, 'canceled', why), actor }]);
    await this.parents.follow(run);
  }

  private async record(run: WorkflowRun, entries: Entry[]): Promise<void> {
    await this.runs.record(run, entries);
    const last = entries.at(-1);
    if (last && (run.ending || last.type === 'gate.opened')) this.db.afterCommit(() => this.logger.log(last.detail));
  }
}
