import { Group, Progress, Stack, Text } from '@mantine/core';
import { Pencil, Plus } from 'lucide-react';
import { useState } from 'react';
import type { BudgetsDto, BudgetsInput, Parallax, SpentDto } from '#sdk';
import { counted } from '#wording';
import { useAgents, useRoutes } from '../api/lists.js';
import { useApiQuery } from '../api/queries.js';
import { FieldRow, NumberField } from '../forms/fields.js';
import { FormDialog, FormDialogButton } from '../forms/form-dialog.js';
import { ProblemList } from '../forms/form.js';
import { valueAt } from '../forms/paths.js';
import { WriteButton } from '../ui/action-button.js';
import { ConfigNotice } from '../ui/config-owned.js';
import { DataTable, type Column } from '../ui/data-table.js';
import { Fact, Facts } from '../ui/facts.js';
import { formatCount, formatDollars } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import { Panel, Section } from '../ui/page.js';
import { RowMenu } from '../ui/row-menu.js';
import { Loaded } from '../ui/states.js';
import { colourOf } from '../ui/status.js';

async function reread(api: Parallax): Promise<{ version: number; document: BudgetsInput }> {
  const { version, budgets } = await api.getBudgets();
  return { version, document: budgets };
}

/** The props of a dialog that edits any part of the budgets. */
function budgetForm(initial: BudgetsInput, version: number) {
  const submit = (api: Parallax, body: BudgetsInput, version?: number) => api.saveBudgets({ body, query: { version } });
  return { verb: 'Save', done: 'Budgets saved', initial, stored: { what: 'the budgets', version, reread }, submit };
}

const MEASURES = [
  { used: 'runs', cap: 'runsPerDay', label: 'Runs', format: formatCount },
  { used: 'tokens', cap: 'tokensPerDay', label: 'Tokens', format: formatCount },
  { used: 'dollars', cap: 'dollarsPerDay', label: 'Dollars', format: formatDollars },
] as const;

const pathOf = ({ scope, name }: SpentDto) => (name === null ? [scope] : [`${scope}s`, name]);

function Usage({
  used,
  cap,
  measure: { label, format },
}: {
  used: number;
  cap: unknown;
  measure: (typeof MEASURES)[number];
}) {
  if (typeof cap !== 'number') return format(used);
  const share = cap ? used / cap : 1;
  return (
    <Stack gap={3}>
      <span>
        {format(used)}{' '}
        <Text span c="dimmed">
          of {format(cap)}
        </Text>
      </span>
      <Progress
        size={3}
        aria-label={`${label} used`}
        value={Math.min(100, share * 100)}
        color={colourOf(share >= 1 ? 'bad' : share >= 0.8 ? 'attention' : 'active')}
      />
    </Stack>
  );
}

function DailyCaps({ budgets, version, managedBy, used }: BudgetsDto) {
  const [edited, setEdited] = useState<SpentDto>();
  const [showsAll, setShowsAll] = useState(false);
  const routeNames = new Map(useRoutes().data?.map(({ id, name }) => [id, name]));
  const agents = useAgents().data ?? [];
  const unused = [
    ...agents.map(({ profile }) => ({ scope: 'agent' as const, name: profile })),
    ...[...routeNames.keys()].map((id) => ({ scope: 'route' as const, name: id })),
  ]
    .filter(({ scope, name }) => !used.some((row) => row.scope === scope && row.name === name))
    .map((spender) => ({ ...spender, runs: 0, tokens: 0, dollars: 0 }));
  const nameOf = ({ scope, name }: SpentDto) =>
    name === null ? 'Everything' : (scope === 'route' && routeNames.get(name)) || name;

  const columns: Column<SpentDto>[] = [
    { header: 'Name', wrap: true, cell: nameOf },
    {
      header: 'Kind',
      width: 110,
      from: 'tablet',
      dim: true,
      cell: ({ scope }) => ({ organization: 'Organization', agent: 'Agent', route: 'Route' })[scope],
    },
    ...MEASURES.map((measure) => ({
      header: measure.label,
      width: 170,
      wrap: true,
      phoneWidth: measure.used === 'runs' ? 76 : 104,
      from: measure.used === 'tokens' ? ('tablet' as const) : undefined,
      cell: (row: SpentDto) => (
        <Usage used={row[measure.used]} cap={valueAt(budgets, [...pathOf(row), measure.cap])} measure={measure} />
      ),
    })),
    {
      header: 'Actions',
      hideHeader: true,
      width: 54,
      cell: (row) => (
        <RowMenu
          of={nameOf(row)}
          entries={[managedBy !== 'config' && { label: 'Set caps', icon: Pencil, open: () => setEdited(row) }]}
        />
      ),
    },
  ];
  return (
    <Section
      title="Daily caps"
      description="Over the last 24 hours. Work beyond a cap is held until a person releases it."
    >
      <DataTable
        label="Daily caps"
        columns={columns}
        rows={showsAll ? [...used, ...unused] : used}
        keyOf={(row) => pathOf(row).join()}
      />
      {!showsAll && unused.length > 0 && managedBy !== 'config' && (
        <Group>
          <WriteButton size="xs" icon={Plus} onClick={() => setShowsAll(true)}>
            Show {unused.length} that have not run
          </WriteButton>
        </Group>
      )}
      {edited && (
        <FormDialog
          title={`Daily caps: ${nameOf(edited)}`}
          draftName={`caps of ${pathOf(edited).join(' ')}`}
          {...budgetForm(budgets, version)}
          onClose={() => setEdited(undefined)}
        >
          <FieldRow>
            {MEASURES.map(({ cap, label }) => (
              <NumberField key={cap} path={[...pathOf(edited), cap]} label={label} placeholder="No cap" />
            ))}
          </FieldRow>
        </FormDialog>
      )}
    </Section>
  );
}

function LoopLimits({ budgets, version, managedBy }: BudgetsDto) {
  const edit = managedBy !== 'config' && (
    <FormDialogButton
      button={{ icon: Pencil, 'aria-label': 'Edit the loop limits', children: 'Edit' }}
      title="Loop limits"
      draftName="loop limits"
      {...budgetForm(budgets, version)}
    >
      <FieldRow>
        <NumberField path="chainDepth" label="Runs in a chain" placeholder="5" />
        <NumberField path="itemRunsPerHour" label="Runs on one item in an hour" placeholder="10" />
      </FieldRow>
    </FormDialogButton>
  );
  return (
    <Section title="Loop limits" description="They stop agents from starting each other without end." actions={edit}>
      <Panel padded>
        <Facts>
          <Fact name="In a chain">{counted(budgets.chainDepth, 'run')} may follow from one action of a person</Fact>
          <Fact name="On one item">{counted(budgets.itemRunsPerHour, 'run')} an hour</Fact>
        </Facts>
      </Panel>
    </Section>
  );
}

export function BudgetSettings() {
  return (
    <Loaded query={useApiQuery(['budgets'], (api) => api.getBudgets())}>
      {(state) => (
        <>
          {state.managedBy === 'config' && <ConfigNotice what="Each of these limits" />}
          {state.warnings.length > 0 && (
            <Notice tone="attention">
              <ProblemList showsPaths problems={state.warnings} />
            </Notice>
          )}
          <DailyCaps {...state} />
          <LoopLimits {...state} />
        </>
      )}
    </Loaded>
  );
}
