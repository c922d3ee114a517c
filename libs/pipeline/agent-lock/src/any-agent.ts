import { sql } from '#platform/database';
import { isWorkflowAgent } from '#rules';

/** A condition on requests: it names a runner and no agent, so it is in the line of each suitable agent there. */
export const IS_FOR_ANY_AGENT = sql`(agent_profile IS NULL AND agent_login IS NULL)`;

/** False for an agent that would run the prompt as a command, or that belongs to a workflow. */
export const takesPrompts = ({ executor, profile }: { profile: string; executor?: string }) =>
  executor !== 'shell' && !isWorkflowAgent(profile);
