import { z } from 'zod';
import { acp } from './acp/acp-executor.js';
import { acrossAttempts, settleAcrossAttempts } from './attempts/across-attempts.js';
import { claude } from './claude/claude-executor.js';
import { codex } from './codex/codex-executor.js';
import { command } from './command/command-executor.js';
import { cannotEnforce, underContract, unenforceable } from './contract/under-contract.js';
import type { Executor, ExecutorType, RunContext, RunOutcome } from './executor.js';
import { hermes } from './hermes/hermes-executor.js';
import { opencode } from './opencode/opencode-executor.js';
import { shell } from './shell/shell-executor.js';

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

type AnyType = ExecutorType<AgentSchema>;

const typeNamed = (executor: string): AnyType | undefined =>
  Object.entries(EXECUTORS).find(([name]) => name === executor)?.[1];

async function cleanedUp({ cleanUp }: AnyType, run: RunContext, ending: Promise<RunOutcome>): Promise<RunOutcome> {
  const outcome = await ending;
  if (outcome !== 'detached') await cleanUp?.(run);
  return outcome;
}

/** Does no I/O. */
export function createExecutor(agent: AgentConfig): Executor {
  const type: AnyType = EXECUTORS[agent.executor];
  const executor = acrossAttempts(underContract(type.create(agent), agent, type.enforces), agent.contract);
  return { ...executor, execute: (run) => cleanedUp(type, run, executor.execute(run)) };
}

/** How the named executor deals with a begun run without its agent's config, if it can. */
export function settlerOf(executor: string): AnyType['settle'] {
  const type = typeNamed(executor);
  const settle = type?.settle;
  return settle && ((run) => cleanedUp(type, run, settleAcrossAttempts(run, settle)));
}

/** Whether an agent of the executor `next` can take up a run that `first` began. */
export const canTakeOver = (first: string, next: string) =>
  first === next || [first, next].every((executor) => typeNamed(executor)?.isResumable);
