import type { RunContext, RunOutcome, RunResult } from '../executor.js';
import { Backoff } from '../timing.js';
import type { Lost } from './checkpoint.js';
import type { Gateway } from './gateway.js';
import { healthSchema } from './wire.js';

/** Fails a run that can be neither followed nor stopped, and keeps its agent occupied while it may be going. */
export async function waitOutLostRun(gateway: Gateway, run: RunContext, lost: Lost): Promise<RunOutcome> {
  const result: RunResult = { status: 'failed', error: lost.error };
  run.conclude(result);
  const backoff = new Backoff();
  const deadline = performance.now() + Math.min(lost.deadline - Date.now(), run.request.timeoutSeconds * 1000);
  while (!(await isOver(gateway, run, deadline))) {
    if (run.shutdown.aborted || run.isOutdated) return 'detached';
    await run.wakeup.wait(backoff.next());
  }
  return result;
}

async function isOver(gateway: Gateway, run: RunContext, deadline: number): Promise<boolean> {
  const reply = await gateway.call('/health/detailed', { signal: run.shutdown });
  // A started run does not outlive its gateway.
  if (reply.code === 'ECONNREFUSED') return true;
  if (reply.status !== 200 && reply.status !== 404) return false;

  const health = healthSchema.safeParse(reply.json).data;
  const activeRuns = health?.api_server?.active_runs ?? health?.readiness?.checks.background_queues.active_api_runs;
  // The oldest builds count nothing, which leaves the time that the run was allowed as the only bound.
  return activeRuns === undefined ? performance.now() >= deadline : activeRuns === 0;
}
