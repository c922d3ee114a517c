import type { AgentInventory, Executor, ExecutorType, RunContext, RunOutcome } from '../executor.js';
import { checkpointSchema } from './checkpoint.js';
import { DialectProbe } from './dialect.js';
import { Gateway } from './gateway.js';
import { approvalSecondsOf, hermesAgentSchema, profileAddress, type HermesAgent } from './hermes-agent.js';
import { readInventory } from './inventory.js';
import { waitOutLostRun } from './lost-run.js';
import { RunCreation } from './run-creation.js';
import { RunFollower } from './run-follower.js';

const CHECK_TIMEOUT_MS = 5000;

export const hermes: ExecutorType<typeof hermesAgentSchema> = {
  schema: hermesAgentSchema,
  enforces: ['expectedModel'],
  create: (agent) => new HermesExecutor(agent),
};

class HermesExecutor implements Executor {
  /** Two runs at once corrupt a profile's memory. */
  readonly concurrency = 1;
  readonly resource: string;
  readonly secrets: string[];
  private readonly gateway: Gateway;
  private readonly dialects: DialectProbe;

  constructor(private readonly agent: HermesAgent) {
    this.resource = `hermes:${profileAddress(agent.baseUrl)}`;
    this.secrets = [agent.apiKey];
    this.gateway = new Gateway(agent);
    this.dialects = new DialectProbe(this.gateway);
  }

  /** The capabilities need the profile's key, so a wrong key and an unserved profile show too. */
  async check(signal: AbortSignal): Promise<string | undefined> {
    const found = await this.dialects.probe(signal, CHECK_TIMEOUT_MS);
    if (!('problem' in found)) return undefined;
    this.dialects.forget();
    return found.problem;
  }

  describe(signal: AbortSignal): Promise<AgentInventory> {
    return readInventory(this.gateway, signal);
  }

  async execute(run: RunContext): Promise<RunOutcome> {
    const saved = checkpointSchema.parse(run.checkpoint);
    const state =
      saved === null || saved.phase === 'sent'
        ? await new RunCreation(this.gateway, this.dialects, run, saved).complete()
        : saved;
    if (state === 'detached' || !('phase' in state)) return state;

    if (state.phase === 'lost') {
      await run.save(state);
      return waitOutLostRun(this.gateway, run, state);
    }
    return new RunFollower(this.gateway, run, state, approvalSecondsOf(this.agent, state.dialect)).follow();
  }
}
