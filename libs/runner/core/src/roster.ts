import { isDeepStrictEqual } from 'node:util';
import { accountsOf } from '#rules';
import { canTakeOver, createExecutor, type AgentConfig, type Executor } from '#runner/executors';
import type { AgentOfferDto } from '#sdk';
import type { RunRecord } from './run-record.js';

export interface Agent {
  config: AgentConfig;
  executor: Executor;
}

/** The agents of the present config. */
export class Roster {
  private agents: Agent[] = [];

  get secrets(): string[] {
    return this.agents.flatMap(({ executor }) => executor.secrets);
  }

  get enabled(): Agent[] {
    return this.agents.filter(({ config }) => config.enabled !== false);
  }

  get offers(): AgentOfferDto[] {
    return this.agents.map(({ config, executor: { concurrency } }) => {
      const { profile, executor, enabled = true, displayName, role, avatarUrl } = config;
      return { profile, executor, concurrency, enabled, displayName, role, avatarUrl, accounts: accountsOf(config) };
    });
  }

  /** An agent whose config is unchanged keeps its identity, which is how a run tells that nothing has changed. */
  replace(configs: AgentConfig[]): void {
    this.agents = configs.map(
      (config) =>
        this.agents.find((agent) => isDeepStrictEqual(agent.config, config)) ?? {
          config,
          executor: createExecutor(config),
        },
    );
  }

  /** A run that has begun stays with an executor that can take it up, and follows an agent that was renamed. */
  agentOf({ request, begun }: RunRecord): Agent | undefined {
    const named = this.agents.find(({ config }) => config.profile === request.agentProfile);
    if (!begun) return named;
    const sameResource = this.agents.find(({ executor }) => executor.resource === begun.resource);
    return sameResource ?? (named && canTakeOver(begun.executor, named.config.executor) ? named : undefined);
  }
}
