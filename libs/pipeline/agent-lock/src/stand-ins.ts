import { Injectable } from '@nestjs/common';
import { Agents, type OfferedAgent } from '#domain/fleet';
import { isWorkflowAgent } from '#rules';

/** Most of a workflow's runs wait, on other agents or on people. */
const AT_ONCE = 10_000;

/** What a line needs to know of its agent. */
export type LineOwner = Pick<
  OfferedAgent,
  'profile' | 'role' | 'enabled' | 'concurrency' | 'liveRunnerIds' | 'githubLogin' | 'linearUserId'
>;

interface Provider {
  list(orgId: string): Promise<string[]>;
  /** Whether it takes work. If so, its line is the caller's until the transaction ends. */
  lock(orgId: string, profile: string): Promise<boolean>;
}

function standIn(profile: string): LineOwner {
  const nobody = { role: null, githubLogin: null, linearUserId: null };
  return { profile, ...nobody, enabled: true, concurrency: AT_ONCE, liveRunnerIds: ['server'] };
}

/** Workflows have lines as agents do, but the server itself does their runs. A higher library says which there are. */
@Injectable()
export class StandIns {
  private provider: Provider | undefined;

  constructor(private readonly agents: Agents) {}

  provide(provider: Provider): void {
    this.provider = provider;
  }

  async list(orgId: string): Promise<LineOwner[]> {
    return ((await this.provider?.list(orgId)) ?? []).map(standIn);
  }

  /** Locks the line of an agent or a stand-in. */
  async lockOwner(orgId: string, profile: string): Promise<LineOwner | undefined> {
    if (!isWorkflowAgent(profile)) return this.agents.lock(orgId, profile);
    return (await this.provider?.lock(orgId, profile)) ? standIn(profile) : undefined;
  }
}
