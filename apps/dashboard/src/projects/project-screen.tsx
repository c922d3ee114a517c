import { useDisclosure } from '@mantine/hooks';
import { Pencil, Route, Trash2 } from 'lucide-react';
import { useParams } from 'react-router';
import type { ProjectDto } from '#sdk';
import { projectIdsOf } from '#wording';
import { useProjects, useRoutes } from '../api/lists.js';
import { useSource } from '../api/sources.js';
import { RouteTable } from '../routes/route-table.js';
import { ActionButton, NewPageButton, WriteButton } from '../ui/action-button.js';
import { ConfigNotice } from '../ui/config-owned.js';
import { Copyable } from '../ui/copyable.js';
import { Fact, Facts } from '../ui/facts.js';
import { formatDuration } from '../ui/format.js';
import { pathTo } from '../ui/links.js';
import { Notice } from '../ui/notice.js';
import { Columns, Page, Panel, Section } from '../ui/page.js';
import { useNavigateIfStillHere } from '../ui/redirect.js';
import { Empty, Loaded } from '../ui/states.js';
import { Status } from '../ui/status.js';
import { RelativeTime } from '../ui/time.js';
import { credentialName } from './credential-fields.js';
import { ProjectDialog } from './project-dialog.js';
import { ProjectItems } from './project-items.js';
import { projectStyleOf } from './project-status.js';
import { Watches } from './watches.js';

const PARENT = { label: 'Projects', to: '/projects' };

function SourceFacts({ project }: { project: ProjectDto }) {
  const source = useSource(project.provider);
  const filters = Object.entries(project.filters).filter(
    ([name]) => source && !source.summarisedFilters.includes(name),
  );
  return (
    <Facts>
      <Fact name="Watches">
        <Watches project={project} />
      </Fact>
      <Fact name="Filters">{filters.map(([name, value]) => `${name}: ${[value].flat().join(', ')}`).join('; ')}</Fact>
      <Fact name="API">{project.apiUrl}</Fact>
      <Fact name="Credential">{source?.api && credentialName(project.credential, source.api)}</Fact>
      {source?.takesWebhooks && (
        <>
          <Fact name="Webhook URL">
            <Copyable value={project.webhookUrl} what="webhook URL" />
          </Fact>
          <Fact name="Secret">{project.hasWebhookSecret ? 'Set' : 'None, so webhooks are refused'}</Fact>
        </>
      )}
    </Facts>
  );
}

function PollFacts({ project }: { project: ProjectDto }) {
  const { lastPolledAt, pollSeconds, quota, openItems, watchedSince } = project;
  return (
    <Facts>
      <Fact name="Status">
        <Status status={projectStyleOf(project)} />
      </Fact>
      <Fact name="Last poll">
        {lastPolledAt ? <RelativeTime at={lastPolledAt} /> : 'None yet'}, every {formatDuration(pollSeconds * 1000)}
      </Fact>
      <Fact name="Quota">
        {quota && (
          <>
            {quota.remaining.toLocaleString()} of {quota.limit.toLocaleString()} left, resets{' '}
            <RelativeTime at={quota.resetsAt} />
          </>
        )}
      </Fact>
      <Fact name="Open items">{openItems.toLocaleString()}</Fact>
      <Fact name="First seen">{watchedSince && <RelativeTime at={watchedSince} />}</Fact>
    </Facts>
  );
}

function ProjectRoutes({ id }: { id: string }) {
  const query = useRoutes();
  const add = (
    <NewPageButton size="xs" to={pathTo.newRoute()}>
      New route
    </NewPageButton>
  );
  return (
    <Section title="Routes" actions={add}>
      <RouteTable
        query={query}
        rows={query.data?.filter((route) => projectIdsOf(route).includes(id))}
        empty={<Empty icon={Route} title="No route yet" description="Nothing here starts an agent until it has one." />}
      />
    </Section>
  );
}

function ProjectPage({ project }: { project: ProjectDto }) {
  const navigate = useNavigateIfStillHere();
  const [isEditing, editing] = useDisclosure();
  const { id, lastError, managedBy } = project;
  const confirmation = {
    title: `Delete ${id}?`,
    body: 'Parallax stops watching it and forgets its credentials. Its routes and past runs stay. Nothing changes on the tracker.',
    verb: 'Delete project',
    danger: true,
  };
  const actions = managedBy !== 'config' && (
    <>
      <ActionButton
        icon={Trash2}
        confirmation={confirmation}
        act={(api) => api.deleteProject({ path: { id } })}
        done="Project deleted"
        onSuccess={() => navigate(PARENT.to)}
      >
        Delete
      </ActionButton>
      <WriteButton icon={Pencil} onClick={editing.open}>
        Edit
      </WriteButton>
    </>
  );
  return (
    <Page title={id} parent={PARENT} actions={actions}>
      {lastError && (
        <Notice tone="bad" title="The last poll failed">
          {lastError}
        </Notice>
      )}
      {project.rename && <Notice title={`Now called ${project.rename.to}`}>{project.rename.note}</Notice>}
      {project.missingPermissions.map(({ permission, consequence, blocksRoutes }) => (
        <Notice key={permission} tone={blocksRoutes ? 'bad' : 'attention'} title={`Its token lacks “${permission}”`}>
          {consequence}
        </Notice>
      ))}
      {managedBy === 'config' && <ConfigNotice what="This project" />}
      <Columns min={380}>
        <Panel padded>
          <SourceFacts project={project} />
        </Panel>
        {project.isPolled && (
          <Panel padded>
            <PollFacts project={project} />
          </Panel>
        )}
      </Columns>
      <ProjectRoutes id={id} />
      {project.isPolled && <ProjectItems id={id} />}
      {isEditing && <ProjectDialog project={project} onClose={editing.close} />}
    </Page>
  );
}

export function ProjectScreen() {
  const { id = '' } = useParams();
  const query = useProjects();
  const project = query.data?.find((candidate) => candidate.id === id);
  if (project) return <ProjectPage key={id} project={project} />;
  return (
    <Page title={id} parent={PARENT}>
      <Loaded query={query}>
        {() => query.isFetching || <Empty title="There is no such project" description="It may have been deleted." />}
      </Loaded>
    </Page>
  );
}
