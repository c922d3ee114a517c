import { Injectable } from '@nestjs/common';
import { Agents, type OfferedAgent } from '#domain/fleet';
import { isWorkflowAgent } from '#rules';

/** Most of a workflow's runs wait, on other agents or on people. */
const WORKFLOW_CONCURRENCY = 10_000;

/** What a line needs to know of its agent. */
export type LineOwner = Pick<
  OfferedAgent,
  'profile' | 'role' | 'enabled' | 'concurrency' | 'liveRunnerIds' | 'accounts'
>;

/** A port to the workflows that are switched on, each under its name as an agent. */
export abstract class WorkflowLines {
  abstract listLines(orgId: string): Promise<string[]>;
  /** Whether it takes work. If so, its line is the caller's until the transaction ends. */
  abstract lockLine(orgId: string, profile: string): Promise<boolean>;
}

function asLineOwner(profile: string): LineOwner {
  return {
    profile,
    role: null,
    accounts: [],
    enabled: true,
    concurrency: WORKFLOW_CONCURRENCY,
    liveRunnerIds: ['server'],
  };
}

/** Workflows have lines as agents do, but the server itself does their runs. */
@Injectable()
export class WorkflowAgents {
  constructor(
    private readonly agents: Agents,
    private readonly workflows: WorkflowLines,
  ) {}

  async list(orgId: string): Promise<LineOwner[]> {
    return (await this.workflows.listLines(orgId)).map(asLineOwner);
  }

  /** Locks the line of an agent or a stand-in. */
  async lockOwner(orgId: string, profile: string): Promise<LineOwner | undefined> {
    if (!isWorkflowAgent(profile)) return this.agents.lock(orgId, profile);
    return (await this.workflows.lockLine(orgId, profile)) ? asLineOwner(profile) : undefined;
  }
}
