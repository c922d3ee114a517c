import { Bot } from 'lucide-react';
import type { AgentDto } from '#sdk';
import { agentStatusOf } from '#wording';
import type { Column } from '../ui/data-table.js';
import { TextLink } from '../ui/links.js';
import { pathTo } from '../ui/paths.js';
import { Empty } from '../ui/states.js';
import { Status } from '../ui/status.js';
import { AGENT_STATUS } from '../ui/statuses.js';

export const AGENT_STATUS_COLUMN: Column<AgentDto> = {
  header: 'Status',
  hideHeader: 'phone',
  width: 124,
  phoneWidth: 38,
  cell: (agent) => <Status look={AGENT_STATUS[agentStatusOf(agent)]} iconOnly="phone" />,
};

export function AgentName({ profile }: { profile: string }) {
  return (
    <TextLink to={pathTo.agent(profile)} strong>
      {profile}
    </TextLink>
  );
}

export function LineLength({ agent: { profile, waiting, held } }: { agent: AgentDto }) {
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
