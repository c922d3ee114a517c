import { useApiQuery } from '../../api/queries.js';
import { RowsOfKind } from '../../overview/need-rows.js';
import { Rows } from '../../overview/rows.js';
import { Panel, Section } from '../../ui/page.js';
import { Loaded } from '../../ui/states.js';

export function GatesSection() {
  const query = useApiQuery(['needs'], (api) => api.listNeeds());
  const total = query.data?.counts.find(({ kind }) => kind === 'gate')?.total ?? 0;
  if (!total && !query.error) return null;
  return (
    <Section title="Waiting for you" count={total}>
      <Panel>
        <Loaded query={query}>
          {({ needs }) => (
            <Rows>
              <RowsOfKind kind="gate" total={total} needs={needs} most={Infinity} />
            </Rows>
          )}
        </Loaded>
      </Panel>
    </Section>
  );
}
