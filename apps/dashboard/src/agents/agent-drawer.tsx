import { Drawer, Group, Stack } from '@mantine/core';
import { useSearchParams } from 'react-router';
import type { AgentDto } from '#sdk';
import { accountName, agentStatusOf } from '#wording';
import { sourceNameIn, useSources } from '../api/sources.js';
import { Fact, Facts } from '../ui/facts.js';
import { LinkButton, pathTo, TextLink } from '../ui/links.js';
import { AGENT_STATUS, Status } from '../ui/status.js';
import { Dim } from '../ui/text.js';
import { RelativeTime } from '../ui/time.js';
import { QueueLength } from './agent-cells.js';
import { PausedBy } from './pause.js';

export function AgentDrawer({ agents }: { agents: AgentDto[] }) {
  const [params, setParams] = useSearchParams();
  const agent = agents.find(({ profile }) => profile === params.get('agent'));
  return (
    <Drawer
      opened={!!agent}
      onClose={() => setParams({}, { preventScrollReset: true })}
      position="right"
      title={agent?.profile}
    >
      {agent && <AgentFacts agent={agent} />}
    </Drawer>
  );
}

function AgentFacts({ agent }: { agent: AgentDto }) {
  const { pause, rest, currentRunId } = agent;
  const sources = useSources();
  return (
    <Stack gap="lg">
      <Facts>
        <Fact name="Status">
          <Status status={AGENT_STATUS[agentStatusOf(agent)]} />
        </Fact>
        <Fact name="Paused">{pause && <PausedBy pause={pause} />}</Fact>
        <Fact name="Resting">
          {rest && (
            <>
              After {rest.cause}. Next try <RelativeTime at={rest.until} />.
            </>
          )}
        </Fact>
        <Fact name="Current run">
          {currentRunId && <TextLink to={pathTo.run(currentRunId)}>{currentRunId}</TextLink>}
        </Fact>
        <Fact name="Line">
          <QueueLength agent={agent} />
        </Fact>
        <Fact name="Name">{agent.displayName}</Fact>
        <Fact name="Role">{agent.role}</Fact>
        <Fact name="Runner">{agent.runner}</Fact>
        <Fact name="Executor">{agent.executor}</Fact>
        <Fact name="Runs at once">{agent.concurrency}</Fact>
        <Fact name="Model">
          {agent.model ?? <Dim>Not reported</Dim>}
          {agent.provider && <Dim> from {agent.provider}</Dim>}
        </Fact>
        <Fact name="Toolsets">{agent.toolsets.join(', ')}</Fact>
        <Fact name="Skills">{agent.skills.join(', ')}</Fact>
        <Fact name="Accounts">
          {agent.accounts.map((account) => accountName(account, sourceNameIn(sources, account.provider))).join(', ')}
        </Fact>
      </Facts>
      <Group>
        <LinkButton to={`/runs?agent=${encodeURIComponent(agent.profile)}`}>See its runs</LinkButton>
      </Group>
    </Stack>
  );
}
