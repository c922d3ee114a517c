import { descriptionOf } from '#descriptions';
import type { AgentDto } from '#sdk';
import { accountName, agentStatusOf, nameOfActor } from '#wording';
import { dayAndTime } from '../../words.js';
import type { Session, Verb } from '../helpers/verb.js';

export function whyStopped({ pause, rest }: AgentDto): string | undefined {
  if (pause) {
    const what = pause.scope === 'all' ? 'Everything is paused' : 'Paused';
    return `${what} by ${nameOfActor(pause.actor)}${pause.reason ? `: ${pause.reason}` : ''}`;
  }
  if (!rest) return undefined;
  const isOver = Date.parse(rest.until) <= Date.now();
  return `${isOver ? 'Trying one run' : `Rests until ${dayAndTime(rest.until)}`}, after ${rest.cause}`;
}

export function agentsTable({ out }: Session, agents: AgentDto[]): string {
  return (
    out.table(
      agents,
      [
        ['agent', (agent) => agent.profile],
        ['executor', (agent) => agent.executor],
        ['status', agentStatusOf],
        ['run', (agent) => agent.currentRunId],
        ['waiting', (agent) => agent.waiting],
        ['held', (agent) => agent.held],
        ['model', (agent) => agent.model, 'clip'],
        ['role', (agent) => agent.role, 'clip'],
      ],
      whyStopped,
    ) || 'No agents yet. List them under "agents" in the config file of a runner, and reload it.'
  );
}

async function list(session: Session): Promise<void> {
  const page = await session.api.listAgents();
  session.out.result(page, () => agentsTable(session, page.agents));
}

export async function findAgent({ api, commandLine }: Session, profile: string): Promise<AgentDto> {
  const agent = (await api.listAgents()).agents.find((candidate) => candidate.profile === profile);
  if (!agent) throw new Error(`There is no agent "${profile}". See: ${commandLine('agents')}`);
  return agent;
}

async function show(session: Session, profile: string): Promise<void> {
  const { out } = session;
  const agent = await findAgent(session, profile);
  out.result({ agent }, () =>
    out.fields({
      Agent: agent.displayName ? `${agent.profile} (${agent.displayName})` : agent.profile,
      Status: [agentStatusOf(agent), whyStopped(agent)].filter(Boolean).join('. '),
      Run: agent.currentRunId,
      Line: `${agent.waiting} waiting, ${agent.held} held`,
      Executor: agent.executor,
      Runners: agent.runnerIds.join(', '),
      Role: agent.role,
      Model: agent.model,
      Provider: agent.provider,
      Toolsets: agent.toolsets.join(', '),
      Skills: agent.skills.join(', '),
      Accounts: agent.accounts.map((account) => accountName(account, descriptionOf(account.provider)?.name)).join(', '),
      Avatar: agent.avatarUrl,
    }),
  );
}

export function agentsVerb(program: Verb): void {
  program.apiVerb(
    'agents [profile]',
    'list the agents, or show one with its model, toolsets and skills',
    (session, profile: string | undefined) => (profile ? show(session, profile) : list(session)),
  );
}
