import type { z } from 'zod';
import type { AgentInventory, Executor, ExecutorType, RunContext, RunOutcome, RunResult } from '../executor.js';
import { Backoff } from '../timing.js';
import { checkpointSchema, type Lost } from './checkpoint.js';
import { DialectProbe } from './dialect.js';
import { Gateway } from './gateway.js';
import { approvalSecondsOf, hermesAgentSchema, profileAddress, type HermesAgent } from './hermes-agent.js';
import { RunCreation } from './run-creation.js';
import { RunFollower } from './run-follower.js';
import { healthSchema, modelOptionsSchema, namedListSchema, sessionListSchema } from './wire.js';

/** Each part is best effort: some builds lack a route, and some always fail to list their skills. */
async function readInventory(gateway: Gateway, signal: AbortSignal): Promise<AgentInventory> {
  const read = async <Schema extends z.ZodType>(path: string, schema: Schema) => {
    const { status, json } = await gateway.call(path, { signal });
    return status === 200 ? schema.safeParse(json).data : undefined;
  };
  const enabledIn = async (path: string) =>
    (await read(path, namedListSchema))?.data.filter(({ enabled }) => enabled !== false).map(({ name }) => name);

  // `/v1/models` and the capabilities name an alias, never the model.
  const configured = await read('/api/model/options', modelOptionsSchema);
  const model =
    configured?.model || (await read('/api/sessions?limit=1&source=api_server', sessionListSchema))?.data[0]?.model;
  return {
    model: model || undefined,
    provider: configured?.provider || undefined,
    toolsets: await enabledIn('/v1/toolsets'),
    skills: await enabledIn('/v1/skills'),
  };
}

/** Fails a run that can be neither followed nor stopped, and keeps its agent occupied while it may be going. */
async function waitOutLostRun(gateway: Gateway, run: RunContext, lost: Lost): Promise<RunOutcome> {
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

const CHECK_TIMEOUT_MS = 5000;

function create(agent: HermesAgent): Executor {
  const gateway = new Gateway(agent);
  const dialects = new DialectProbe(gateway);
  return {
    // Two runs at once corrupt a profile's memory.
    concurrency: 1,
    resource: `hermes:${profileAddress(agent.baseUrl)}`,
    secrets: [agent.apiKey],
    describe: (signal) => readInventory(gateway, signal),

    // The capabilities need the profile's key, so a wrong key and an unserved profile show too.
    async check(signal) {
      const found = await dialects.probe(signal, CHECK_TIMEOUT_MS);
      if (!('problem' in found)) return undefined;
      dialects.forget();
      return found.problem;
    },

    async execute(run) {
      const saved = checkpointSchema.parse(run.checkpoint);
      const state =
        saved === null || saved.phase === 'sent'
          ? await new RunCreation(gateway, dialects, run, saved).complete()
          : saved;
      if (state === 'detached' || !('phase' in state)) return state;
      if (state.phase === 'lost') {
        await run.save(state);
        return waitOutLostRun(gateway, run, state);
      }
      return new RunFollower(gateway, run, state, approvalSecondsOf(agent, state.dialect)).follow();
    },
  };
}

export const hermes: ExecutorType<typeof hermesAgentSchema> = {
  schema: hermesAgentSchema,
  enforces: ['expectedModel'],
  create,
};
