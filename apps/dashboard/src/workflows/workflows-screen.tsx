import { useWorkflows } from '../api/lists.js';
import { useApiQuery } from '../api/queries.js';
import { RowsOfKind } from '../overview/need-rows.js';
import { Rows } from '../overview/rows.js';
import { NewPageButton } from '../ui/action-button.js';
import { pathTo } from '../ui/links.js';
import { Page, Panel, Section } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { RunsSection } from './runs/runs-section.js';
import { WorkflowTable } from './workflow-table.js';

export function WorkflowsScreen() {
  const query = useWorkflows();
  const create = (
    <NewPageButton needs="admin" variant="filled" to={pathTo.newWorkflow()}>
      New workflow
    </NewPageButton>
  );
  return (
    <Page title="Workflows" actions={create}>
      <GatesSection />
      <Section title="All workflows" count={query.data?.length}>
        <Loaded query={query} rows={2}>
          {(workflows) => <WorkflowTable workflows={workflows} />}
        </Loaded>
      </Section>
      <RunsSection workflows={query.data ?? []} />
    </Page>
  );
}

function GatesSection() {
  const query = useApiQuery(['needs'], (api) => api.listNeeds());
  const total = query.data?.counts.find(({ kind }) => kind === 'gate')?.total ?? 0;
  if (!total && !query.error) return null;
  return (
    <Section title="Waiting for you" count={total}>
      <Panel>
        <Loaded query={query}>
          {({ needs }) => (
            <Rows>
              <RowsOfKind kind="gate" total={total} needs={needs} maxRows={Infinity} />
            </Rows>
          )}
        </Loaded>
      </Panel>
    </Section>
  );
}
