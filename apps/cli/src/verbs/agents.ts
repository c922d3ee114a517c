import type { Command } from 'commander';
import type { AgentDto } from '#sdk';
import { clientVerb, withSession, type Session } from './verb.js';

export function agentsTable({ out }: Session, agents: AgentDto[]): string {
  return (
    out.table(agents, [
      ['agent', (agent) => agent.profile],
      ['executor', (agent) => agent.executor],
      ['status', (agent) => agent.status],
      ['run', (agent) => agent.currentRunId],
      ['waiting', (agent) => agent.waiting],
      ['held', (agent) => agent.held],
      ['role', (agent) => agent.role, 'clip'],
    ]) || 'No agents yet. List them under "agents" in the config file of a runner, and restart it.'
  );
}

async function list(session: Session): Promise<void> {
  const page = await session.api.listAgents();
  session.out.result(page, () => agentsTable(session, page.agents));
}

export function agentsVerb(program: Command): void {
  clientVerb(program, 'agents', 'list the agents, each with its run and its line').action(withSession(list));
}
