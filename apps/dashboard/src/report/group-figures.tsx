import type { ReportGroupDto } from '#sdk';
import { capitalised, describeCost, describeCostPerMerged, describeRounds, describeShareMerged } from '#wording';
import { DataTable, type Column } from '../ui/data-table.js';
import { formatDuration } from '../ui/format.js';
import { TextLink } from '../ui/links.js';
import { Columns, Section } from '../ui/page.js';
import { BarChart } from './bars.js';

const describeTimeToMerge = ({ medianSecondsToMerge: seconds }: ReportGroupDto) =>
  seconds === null ? null : formatDuration(Math.max(1, seconds) * 1000);

const CHARTS = [
  {
    title: 'Share merged',
    definition: 'Of its pull requests',
    figure: 'shareMerged',
    describe: describeShareMerged,
    full: 1,
  },
  { title: 'Repair rounds', definition: 'Mean for each pull request', figure: 'meanRounds', describe: describeRounds },
  {
    title: 'Time to merge',
    definition: 'Median, from opening',
    figure: 'medianSecondsToMerge',
    describe: describeTimeToMerge,
  },
  {
    title: 'Cost per merge',
    definition: 'Unmerged work counts too',
    figure: 'costPerMergedUsd',
    describe: describeCostPerMerged,
  },
] as const;

interface GroupFiguresProps {
  what: 'route' | 'agent';
  groups: ReportGroupDto[];
  linkOf: (id: string) => string | undefined;
}

/** The table has every route or agent. The charts have those with a pull request. */
export function GroupFigures({ what, groups, linkOf }: GroupFiguresProps) {
  if (!groups.length) return null;
  const charted = groups.filter(({ pullRequests }) => pullRequests > 0);
  const columns: Column<ReportGroupDto>[] = [
    {
      header: capitalised(what),
      cell: ({ id, name }) => {
        const to = linkOf(id);
        return to ? <TextLink to={to}>{name}</TextLink> : name;
      },
    },
    { header: 'Items', width: 80, phoneWidth: 56, align: 'right', cell: ({ items }) => items },
    { header: 'Pull requests', width: 120, from: 'tablet', align: 'right', cell: ({ pullRequests }) => pullRequests },
    {
      header: 'Cost',
      width: 150,
      phoneWidth: 130,
      align: 'right',
      cell: ({ costUsd, unpricedRuns }) => describeCost(costUsd, unpricedRuns),
    },
  ];
  return (
    <Section title={`By ${what}`}>
      {charted.length > 0 && (
        <Columns min={230}>
          {CHARTS.map(({ figure, describe, ...chart }) => (
            <BarChart
              key={figure}
              {...chart}
              bars={charted.map((group) => ({
                id: group.id,
                name: group.name,
                value: group[figure],
                text: describe(group),
              }))}
            />
          ))}
        </Columns>
      )}
      <DataTable label={`Items and cost by ${what}`} columns={columns} rows={groups} />
    </Section>
  );
}
