import { CircleCheck } from 'lucide-react';
import { lazy, Suspense } from 'react';
import { GeneralPauseNotice } from '../agents/pause.js';
import { useApiQuery } from '../api/queries.js';
import { NewRunButton } from '../runs/new-run.js';
import { Page, Panel, Section } from '../ui/page.js';
import { Loaded, Loading } from '../ui/states.js';
import { AgentsAtWork } from './agents-at-work.js';
import { RowsOfKind } from './need-rows.js';
import { Row, Rows } from './rows.js';
import { SetUp } from './set-up.js';

// The chart library is very large, so it is loaded lazily and the rest of the screen does not wait for it.
const Trends = lazy(async () => ({ default: (await import('./trends.js')).Trends }));

export function OverviewScreen() {
  const hasRun = useApiQuery(['has-run'], async (api) => (await api.listRuns({ query: { limit: 1 } })).runs.length > 0);
  return (
    <Page title="Overview" actions={<NewRunButton />}>
      <GeneralPauseNotice />
      <Loaded query={hasRun}>
        {(hasRun) => (
          <>
            <NeedsYou hideWhenClear={!hasRun} />
            {hasRun ? (
              <>
                <AgentsAtWork />
                <Suspense fallback={<Loading />}>
                  <Trends />
                </Suspense>
              </>
            ) : (
              <SetUp />
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function NeedsYou({ hideWhenClear }: { hideWhenClear: boolean }) {
  const query = useApiQuery(['needs'], (api) => api.listNeeds());
  if (hideWhenClear && !query.data?.total && !query.error) return null;
  return (
    <Section title="Needs you" count={query.data?.total}>
      <Panel>
        <Loaded query={query} rows={1}>
          {({ needs, counts }) => (
            <Rows>
              {counts.map((count) => (
                <RowsOfKind key={count.kind} {...count} needs={needs} />
              ))}
              {needs.length === 0 && (
                <Row status={{ label: 'All clear', tone: 'good', icon: CircleCheck }} title="Nothing needs you" />
              )}
            </Rows>
          )}
        </Loaded>
      </Panel>
    </Section>
  );
}
