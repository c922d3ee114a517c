import { Injectable } from '@nestjs/common';
import { Runs, type Run } from '#domain/runs';
import type { Caller } from '#platform/access';
import { conflict, Refusal } from '#platform/http';

/** Finds the run as which a key acts. */
@Injectable()
export class CurrentRuns {
  constructor(private readonly runs: Runs) {}

  async of(caller: Caller): Promise<Run> {
    const [run, ...others] = await this.runs.heldByAgent(caller.orgId, caller);
    if (run && !others.length) return run;
    if (caller.runId) {
      const message = `This key ended with the agent's part of run ${caller.runId}.`;
      throw new Refusal('unauthorized', 'run_ended', message);
    }
    const name = `"${caller.agentProfile}"`;
    if (!run) throw conflict('no_current_run', `The agent ${name} has no run now, and its key acts only during one.`);
    throw conflict(
      'several_current_runs',
      `The agent ${name} has ${others.length + 1} runs now, and its key cannot say which is calling. ` +
        "Use the run's own key, PARALLAX_RUN_KEY, or give the agent a concurrency of 1.",
    );
  }
}
