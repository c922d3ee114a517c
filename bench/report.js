const rounded = (value) => value.toFixed(value < 100 ? 1 : 0);

function formatCell(figure, floor) {
  if (!figure) return '';
  if (!figure.relative || !floor || floor === figure) return rounded(figure.value);
  const ratio = figure.value / floor.value;
  return `${rounded(figure.value)} (${ratio.toFixed(ratio < 1 ? 2 : 1)}×)`;
}

/** A Markdown table with a column for each contender. The first is the floor. */
export function formatReport({ machine, results }) {
  const figures = results.flatMap((result) => result.figures);
  // Contenders differ in their processes, so a measure's rows come from several of them.
  const rank = ({ measure }) => figures.findIndex((figure) => figure.measure === measure);
  const labels = [...new Set(figures.toSorted((a, b) => rank(a) - rank(b)).map(({ label }) => label))];
  const rows = [
    ['', ...results.map(({ name }) => name)],
    ...labels.map((label) => {
      const row = results.map((result) => result.figures.find((figure) => figure.label === label));
      return [label, ...row.map((figure) => formatCell(figure, row[0]))];
    }),
    ['Triggers audited, none lost or doubled', ...results.map(({ triggers }) => String(triggers))],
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
