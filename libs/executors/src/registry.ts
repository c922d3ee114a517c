import { z } from 'zod';
import { acp } from './acp/acp-executor.js';
import { claude } from './claude/claude-executor.js';
import { codex } from './codex/codex-executor.js';
import { command } from './command/command-executor.js';
import { cannotEnforce, underContract, unenforceable } from './contract/under-contract.js';
import type { Executor, ExecutorType } from './executor.js';
import { hermes } from './hermes/hermes-executor.js';
import { opencode } from './opencode/opencode-executor.js';
import { shell } from './shell/shell-executor.js';
import { settleAfterLimits, throughLimits } from './usage-limits/through-limits.js';

/** Every executor, by the name in an agent's `executor` field. */
const EXECUTORS = { hermes, command, shell, claude, codex, opencode, acp };

type AgentSchema = (typeof EXECUTORS)[keyof typeof EXECUTORS]['schema'];

const schemas = Object.values(EXECUTORS).map(({ schema }) => schema) as [AgentSchema, ...AgentSchema[]];

const agentSchema = z.discriminatedUnion('executor', schemas, {
  error: `must be an agent whose executor is one of: ${Object.keys(EXECUTORS).join(', ')}`,
});

export type AgentConfig = z.output<typeof agentSchema>;

/** The `agents:` list of the config file. */
export const agentsSchema = z.array(agentSchema).superRefine((agents, context) => {
  const profiles = new Set<string>();
  const owners = new Map<string, string>();
  agents.forEach((agent, index) => {
    const { resource } = createExecutor(agent);
    const owner = owners.get(resource);
    if (profiles.has(agent.profile)) {
      const message = `"${agent.profile}" is the profile of an earlier agent`;
      context.addIssue({ code: 'custom', path: [index, 'profile'], message });
    } else if (owner !== undefined) {
      const message = `is the same as that of "${owner}", and two runs at once would corrupt that profile's memory`;
      context.addIssue({ code: 'custom', path: 'baseUrl' in agent ? [index, 'baseUrl'] : [index], message });
    }
    for (const limit of unenforceable(agent.contract, EXECUTORS[agent.executor].enforces)) {
      const message = `cannot be kept: ${cannotEnforce(agent.executor, [limit])}`;
      context.addIssue({ code: 'custom', path: [index, 'contract', limit], message });
    }
    profiles.add(agent.profile);
    owners.set(resource, owner ?? agent.profile);
  });
});

/** Does no I/O. */
export function createExecutor(agent: AgentConfig): Executor {
  const type: ExecutorType<AgentSchema> = EXECUTORS[agent.executor];
  return throughLimits(underContract(type.create(agent), agent, type.enforces), agent.contract);
}

/** How the named executor ends a begun run without its agent's config, if it can. */
export function settlerOf(executor: string): ExecutorType<AgentSchema>['settle'] {
  const settle = Object.entries(EXECUTORS).find(([name]) => name === executor)?.[1].settle;
  return settle && ((run) => settleAfterLimits(run, settle));
}
