import cliTruncate from 'cli-truncate';
import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { printable, truncate } from '#rules';

type Value = string | number | null | undefined;

/** A column is never cut unless it is marked `clip`. Those share the width that the others leave. */
export type Column<Row> = [heading: string, valueOf: (row: Row) => Value, fit?: 'clip'];

/** A field without a value is left out. */
export type Fields = Record<string, Value | false>;

const GAP = '  ';
const NARROWEST_CLIPPED = 12;
const LONGEST_NOTE = 1000;

const screenWidth = () => process.stdout.columns || 100;

function fitted(text: string, width: number): string {
  const shown = stringWidth(text) > width ? cliTruncate(text, width) : text;
  return shown + ' '.repeat(Math.max(0, width - stringWidth(shown)));
}

const renderRow = (cells: string[], widths: number[]) =>
  cells
    .map((cell, index) => fitted(cell, widths[index] ?? 0))
    .join(GAP)
    .trimEnd();

const oneLine = (value: Value) => printable(String(value ?? '').replace(/\s+/g, ' ')).trim() || '-';

/** Puts a label before the text. It wraps only between words, since a long word is usually an id or a URL. */
function labelled(label: string, labelWidth: number, text: string): string {
  const head = label.padEnd(labelWidth) + GAP;
  return head + wrapAnsi(text, screenWidth() - head.length).replaceAll('\n', `\n${' '.repeat(head.length)}`);
}

function fitWidths<Row>(lines: string[][], columns: Column<Row>[]): number[] {
  const natural = columns.map((_, index) =>
    lines.reduce((most, line) => Math.max(most, stringWidth(line[index] ?? '')), 1),
  );
  const clipped = natural.filter((_, index) => columns[index]?.[2]);
  const sum = (widths: number[]) => widths.reduce((total, width) => total + width, 0);
  const room = screenWidth() - GAP.length * (columns.length - 1) - (sum(natural) - sum(clipped));
  let cap = Math.max(room, NARROWEST_CLIPPED);
  while (cap > NARROWEST_CLIPPED && sum(clipped.map((width) => Math.min(width, cap))) > room) cap--;
  return natural.map((width, index) => (columns[index]?.[2] ? Math.min(width, cap) : width));
}

/** A row's note goes under it at full width. With no rows the text is empty, so `table(…) || 'advice'` works. */
export function renderTable<Row>(rows: Row[], columns: Column<Row>[], noteOf?: (row: Row) => Value): string {
  if (!rows.length) return '';
  const headings = columns.map(([heading]) => heading.toUpperCase());
  const cellsOf = (row: Row) =>
    columns.map(([, valueOf, fit]) => truncate(oneLine(valueOf(row)), fit ? screenWidth() : Infinity));
  const lines = rows.map((row) => ({ cells: cellsOf(row), note: noteOf?.(row) }));
  const widths = fitWidths([headings, ...lines.map(({ cells }) => cells)], columns);
  const body = lines.flatMap(({ cells, note }) => [
    renderRow(cells, widths),
    ...(note ? [labelled('  └', 3, truncate(oneLine(note), LONGEST_NOTE))] : []),
  ]);
  return [renderRow(headings, widths), ...body].join('\n');
}

export function renderFields(fields: Fields): string {
  const present = Object.entries(fields).flatMap(([name, value]) => (value || value === 0 ? [{ name, value }] : []));
  const nameWidth = Math.max(...present.map(({ name }) => name.length));
  return present.map(({ name, value }) => labelled(name, nameWidth, oneLine(value))).join('\n');
}
