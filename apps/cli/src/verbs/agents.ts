import type { Command } from 'commander';
import type { AgentDto } from '#sdk';
import { clockTime } from '../words.js';
import { clientVerb, withSession, type Session } from './verb.js';

function whyStopped({ pause, rest }: AgentDto): string | undefined {
  if (pause) {
    const what = pause.scope === 'all' ? 'Everything is paused' : 'Paused';
    return `${what} by ${pause.actor}${pause.reason ? `: ${pause.reason}` : ''}`;
  }
  if (!rest) return undefined;
  const isOver = Date.parse(rest.until) <= Date.now();
  return `${isOver ? 'Trying one run' : `Rests until ${clockTime(rest.until)}`}, after ${rest.cause}`;
}

export function agentsTable({ out }: Session, agents: AgentDto[]): string {
  return (
    out.table(
      agents,
      [
        ['agent', (agent) => agent.profile],
        ['executor', (agent) => agent.executor],
        ['status', (agent) => agent.status],
        ['run', (agent) => agent.currentRunId],
        ['waiting', (agent) => agent.waiting],
        ['held', (agent) => agent.held],
        ['role', (agent) => agent.role, 'clip'],
      ],
      whyStopped,
    ) || 'No agents yet. List them under "agents" in the config file of a runner, and restart it.'
  );
}

async function list(session: Session): Promise<void> {
  const page = await session.api.listAgents();
  session.out.result(page, () => agentsTable(session, page.agents));
}

export function agentsVerb(program: Command): void {
  clientVerb(program, 'agents', 'list the agents, each with its run and its line').action(withSession(list));
}
