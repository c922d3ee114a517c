import { Pause } from 'lucide-react';
import type { AgentDto } from '#sdk';
import { useAgents } from '../api/lists.js';
import { DataTable, type Column } from '../ui/data-table.js';
import { pathTo } from '../ui/links.js';
import { Page, Section } from '../ui/page.js';
import { Dim } from '../ui/text.js';
import { AGENT_STATUS_COLUMN, AgentName, NoAgents, QueueLength } from './agent-cells.js';
import { AgentDrawer } from './agent-drawer.js';
import { GeneralPauseNotice, PauseButton, PauseOrResume, useGeneralPause } from './pause.js';
import { Runners } from './runners.js';

const COLUMNS: Column<AgentDto>[] = [
  AGENT_STATUS_COLUMN,
  {
    header: 'Agent',
    cell: ({ profile, role, displayName }) => (
      <>
        <AgentName profile={profile} />
        <Dim>&ensp;{role ?? displayName}</Dim>
      </>
    ),
  },
  { header: 'Executor', width: 96, from: 'desktop', dim: true, cell: ({ executor }) => executor },
  { header: 'Model', width: 180, from: 'desktop', dim: true, cell: ({ model }) => model ?? 'Not reported' },
  { header: 'Runner', width: 140, from: 'tablet', dim: true, cell: ({ runner }) => runner },
  { header: 'Line', width: 136, from: 'tablet', dim: true, cell: (agent) => <QueueLength agent={agent} /> },
  { header: 'Actions', hideHeader: true, width: 96, align: 'right', cell: (agent) => <PauseOrResume agent={agent} /> },
];

export function AgentsScreen() {
  const agents = useAgents();
  const isAllPaused = !!useGeneralPause();
  return (
    <Page
      title="Agents and runners"
      actions={
        !isAllPaused && (
          <PauseButton icon={Pause} target={{ all: true }}>
            Pause everything
          </PauseButton>
        )
      }
    >
      <GeneralPauseNotice />
      <Section title="Agents" count={agents.data?.length}>
        <DataTable
          label="Agents"
          query={agents}
          columns={COLUMNS}
          rows={agents.data}
          linkOf={({ profile }) => pathTo.agent(profile)}
          empty={<NoAgents />}
        />
      </Section>
      <Runners />
      <AgentDrawer agents={agents.data ?? []} />
    </Page>
  );
}
