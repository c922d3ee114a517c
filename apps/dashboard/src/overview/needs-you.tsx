import { CircleCheck } from 'lucide-react';
import { useApiQuery } from '../api/queries.js';
import { Panel, Section } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { RowsOfKind } from './need-rows.js';
import { Row, Rows } from './rows.js';

export function NeedsYou({ hideWhenClear }: { hideWhenClear: boolean }) {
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
                <Row look={{ label: 'All clear', tone: 'good', icon: CircleCheck }} title="Nothing needs you" />
              )}
            </Rows>
          )}
        </Loaded>
      </Panel>
    </Section>
  );
}
