import { Bot } from 'lucide-react';
import type { AgentDto } from '#sdk';
import { agentStatusOf } from '#wording';
import { statusColumn, type Column } from '../ui/data-table.js';
import { pathTo, TextLink } from '../ui/links.js';
import { Empty } from '../ui/states.js';
import { AGENT_STATUS } from '../ui/status.js';

export const AGENT_STATUS_COLUMN: Column<AgentDto> = statusColumn(124, (agent) => AGENT_STATUS[agentStatusOf(agent)]);

export function AgentName({ profile }: { profile: string }) {
  return (
    <TextLink to={pathTo.agent(profile)} strong>
      {profile}
    </TextLink>
  );
}

export function QueueLength({ agent: { profile, waiting, held } }: { agent: AgentDto }) {
  const parts = [waiting && `${waiting} waiting`, held && `${held} held`].filter(Boolean);
  return parts.length ? <TextLink to={pathTo.line(profile)}>{parts.join(', ')}</TextLink> : '–';
}

export function NoAgents() {
  return (
    <Empty
      icon={Bot}
      title="No agents yet"
      description="An agent appears here once a runner has it in its parallax.yaml."
    />
  );
}
