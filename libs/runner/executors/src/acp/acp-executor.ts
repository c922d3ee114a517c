import { basename } from 'node:path';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { codingAgentFields } from '../coding/coding-agent.js';
import { CODING_TYPE, codingExecutor } from '../coding/coding-executor.js';
import { supervise } from '../command/supervision.js';
import type { ExecutorType } from '../executor.js';

const acpAgentSchema = z.strictObject({ ...codingAgentFields, executor: z.literal('acp') });

/** OpenCode tells of a usage limit only in its log, and not over the protocol. */
function withLog(command: string[]): string[] {
  const isOpencode = basename(command[0] ?? '') === 'opencode' && !command.includes('--print-logs');
  return isOpencode ? [...command, '--print-logs', '--log-level=ERROR'] : command;
}

/** The protocol has no caps, and an agent need neither ask before it uses a tool nor tell its cost as it goes. */
export const acp: ExecutorType<typeof acpAgentSchema> = {
  schema: acpAgentSchema,
  ...CODING_TYPE,
  enforces: ['expectedModel', 'contextWindow'],
  create(agent) {
    // Holds what each session had cost when its last run ended, since not every agent tells that when it loads one.
    const costs = new LRUCache<string, number>({ max: 10_000 });
    return codingExecutor(agent, async (job) => {
      const { AcpConversation } = await import('./acp-conversation.js');
      const { cwd, env, confinement } = job;
      const launch = { command: withLog(agent.command), cwd, env, confinement };
      return supervise(job.run, launch, (child, clock) => new AcpConversation(child, clock, job, costs));
    });
  },
};
