import { MEASURES } from './measures/index.js';

const rounded = (value) => value.toFixed(value < 100 ? 1 : 0);

function formatCell(figure) {
  if (!figure) return '';
  const { value, ratio, target, met } = figure;
  const verdict = met === undefined ? 'not judged' : met ? 'met' : '**missed**';
  return [rounded(value), ratio && `(${ratio.toFixed(ratio < 2 ? 2 : 1)}×)`, target && verdict]
    .filter(Boolean)
    .join(' ');
}

function formatTarget({ label, floor, empty, emptyName = 'without them', target: { most, least } }) {
  const bound = most === undefined ? `≥ ${least}` : `≤ ${most}`;
  if (floor) return `${bound}× the floor's${floor === label ? '' : ' latency'}`;
  return empty ? `${bound}× ${emptyName}` : bound;
}

/** Where the sizes' targets differ, in the order of their columns. */
const formatTargets = (row) => [...new Set(row.filter((figure) => figure?.target).map(formatTarget))].join('; ');

/** A Markdown table with a column for each contender. */
export function formatReport({ machine, results }) {
  const figures = results.flatMap((result) => result.figures);
  // Contenders differ in their processes, so a measure's rows come from several of them.
  const rank = ({ measure }) => MEASURES.findIndex(({ name }) => name === measure);
  const labels = [...new Set(figures.toSorted((a, b) => rank(a) - rank(b)).map(({ label }) => label))];
  const rows = [
    ['', 'Target', ...results.map(({ name }) => name)],
    ...labels.map((label) => {
      const row = results.map((result) => result.figures.find((figure) => figure.label === label));
      return [label, formatTargets(row), ...row.map(formatCell)];
    }),
    ['Triggers audited, none lost or doubled', '', ...results.map(({ triggers }) => String(triggers))],
  ];

  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  rows.splice(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  );
  const lines = rows.map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`);
  return ['', machine, '', ...lines].join('\n');
}
