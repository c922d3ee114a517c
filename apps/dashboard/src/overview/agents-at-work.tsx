import { Text } from '@mantine/core';
import type { AgentDto } from '#sdk';
import { counted } from '#wording';
import { AGENT_STATUS_COLUMN, AgentName, NoAgents, QueueLength } from '../agents/agent-cells.js';
import { useAgents } from '../api/lists.js';
import { useAllPages, useApiQuery } from '../api/queries.js';
import { RunTime, RunTitle } from '../runs/run-columns.js';
import { ACTIVE } from '../runs/run-filters.js';
import { DataTable, type Column } from '../ui/data-table.js';
import { pathTo, TextLink } from '../ui/links.js';
import { Section } from '../ui/page.js';
import { Caption, Dim } from '../ui/text.js';

/** Beyond this many rows, agents without work are listed only on the Agents screen. */
const MAX_ROWS = 8;

const hasWork = ({ currentRunId, waiting, held }: AgentDto) => !!currentRunId || waiting + held > 0;

export function AgentsAtWork() {
  const agents = useAgents();
  const { data: active = [] } = useAllPages(['runs', 'active'], (api, page) =>
    api.listRuns({ query: { ...page, statuses: ACTIVE } }),
  );
  const { data: queue } = useApiQuery(['waiting'], (api) =>
    api.listQueue({ query: { status: 'waiting', limit: 100 } }),
  );
  const runsOf = ({ profile }: AgentDto) =>
    active.filter(({ agentProfile, isBeingChecked }) => agentProfile === profile && !isBeingChecked);

  const columns: Column<AgentDto>[] = [
    AGENT_STATUS_COLUMN,
    { header: 'Agent', width: 130, phoneWidth: 96, cell: ({ profile }) => <AgentName profile={profile} /> },
    {
      header: 'Current run',
      cell: (agent) => (
        <>
          {runsOf(agent).map((run) => (
            <div key={run.id}>
              <Text truncate>
                <RunTitle run={run} />
              </Text>
              {run.status === 'queued' && run.statusReason && (
                <Caption style={{ whiteSpace: 'normal' }}>Waiting: {run.statusReason}</Caption>
              )}
            </div>
          ))}
          {!agent.currentRunId && <Dim>–</Dim>}
          {agent.waiting + agent.held > 0 && (
            <Caption hiddenFrom="sm">
              <QueueLength agent={agent} />
            </Caption>
          )}
        </>
      ),
    },
    {
      header: 'Running',
      width: 84,
      from: 'tablet',
      dim: true,
      cell: (agent) =>
        runsOf(agent).map((run) => (
          <div key={run.id}>
            <RunTime run={run} />
          </div>
        )),
    },
    { header: 'Line', width: 136, from: 'tablet', dim: true, cell: (agent) => <QueueLength agent={agent} /> },
    {
      header: 'Next',
      width: 220,
      from: 'desktop',
      dim: true,
      cell: ({ profile }) => {
        const next = queue?.requests.find(({ agentProfile }) => agentProfile === profile);
        return next && <TextLink to={pathTo.request(next.id)}>{next.title}</TextLink>;
      },
    },
  ];

  const all = agents.data ?? [];
  const spare = all.filter((agent) => !hasWork(agent));
  const leftOut = spare.slice(Math.max(0, MAX_ROWS - (all.length - spare.length)));
  return (
    <Section
      title="Agents"
      count={all.length}
      actions={
        leftOut.length > 0 && (
          <Dim>
            <TextLink to="/agents">{counted(leftOut.length, 'more agent')} without work</TextLink>
          </Dim>
        )
      }
    >
      <DataTable
        label="Agents"
        query={agents}
        skeletonRows={3}
        columns={columns}
        rows={all.filter((agent) => !leftOut.includes(agent))}
        empty={<NoAgents />}
      />
    </Section>
  );
}
