import type { UseQueryResult } from '@tanstack/react-query';
import type { MouseEvent, ReactNode } from 'react';
import { useNavigate } from 'react-router';
import classes from './data-table.module.css';
import { Panel } from './page.js';
import { Loaded } from './states.js';
import { Status, type StatusStyle } from './status.js';
import { RelativeTime } from './time.js';

export interface Column<Row> {
  header: string;
  /** Hides the header from all but screen readers, either always or only on a phone. */
  hideHeader?: boolean | 'phone';
  /** Replaces the header's text, for example with a box that ticks every row. */
  control?: ReactNode;
  cell: (row: Row) => ReactNode;
  /** The width in pixels. Columns without one share the rest. */
  width?: number;
  /** Its width on a phone, if that differs. */
  phoneWidth?: number;
  /** Shown only from this size of screen upward. */
  from?: 'tablet' | 'desktop';
  align?: 'right';
  dim?: boolean;
  /** Long text wraps, instead of ending in an ellipsis. */
  wrap?: boolean;
}

/** A column of statuses. On a phone it shows only their icons. */
export function statusColumn<Row>(width: number, styleOf: (row: Row) => StatusStyle, header = 'Status'): Column<Row> {
  const cell = (row: Row) => <Status status={styleOf(row)} iconOnly="phone" />;
  return { header, hideHeader: 'phone', width, phoneWidth: 38, cell };
}

/** A column of relative times, such as "3m ago". */
export function timeColumn<Row>(
  header: string,
  width: number,
  timeOf: (row: Row) => string | null,
  phoneWidth?: number,
): Column<Row> {
  const cell = (row: Row) => {
    const at = timeOf(row);
    return at && <RelativeTime at={at} />;
  };
  return { header, width, phoneWidth, align: 'right', dim: true, cell };
}

interface DataTableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[] | undefined;
  /** The query that `rows` come from. Until it has an answer, its skeleton or its error is shown. */
  query?: UseQueryResult;
  skeletonRows?: number;
  keyOf?: (row: Row) => string | number;
  /** Where a click on the row leads. For the keyboard, also put a `TextLink` in one cell. */
  linkOf?: (row: Row) => string | undefined;
  /** Shown instead of the table when there are no rows. */
  empty?: ReactNode;
}

type WithId = { id: string | number };

const idOf = (row: unknown) => (row as WithId).id;

/** A table in a `Panel`. Rows that have no `id` need `keyOf`. */
export function DataTable<Row>(props: DataTableProps<Row> & ({ keyOf: unknown } | { rows: WithId[] | undefined })) {
  const { query, skeletonRows } = props;
  const table = <Table<Row> {...props} />;
  return (
    <Panel>
      {query ? (
        <Loaded query={query} rows={skeletonRows}>
          {() => table}
        </Loaded>
      ) : (
        table
      )}
    </Panel>
  );
}

function Table<Row>({ label, columns, rows = [], keyOf = idOf, linkOf, empty }: DataTableProps<Row>) {
  const navigate = useNavigate();
  if (rows.length === 0 && empty) return empty;

  const follow = ({ target, currentTarget }: MouseEvent, link: string) => {
    // React also sends clicks here from a cell's menus and dialogs, which are elsewhere in the document.
    const isOnRow = target instanceof Element && currentTarget.contains(target);
    if (!isOnRow || target.closest('a, button, input, label') || getSelection()?.toString()) return;
    // A click on a control that is not yet available falls through to its cell.
    if (!target.closest('td')?.querySelector('[data-settling]')) void navigate(link);
  };
  return (
    <table className={classes.table} aria-label={label}>
      <thead>
        <tr>
          {columns.map(({ header, hideHeader, control, width, phoneWidth = width, from, align }) => (
            <th
              key={header}
              scope="col"
              data-from={from}
              data-align={align}
              style={width ? ({ '--width': `${width}px`, '--phone-width': `${phoneWidth}px` } as object) : undefined}
            >
              {control ?? <span data-hidden={hideHeader}>{header}</span>}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => {
          const link = linkOf?.(row);
          return (
            <tr key={keyOf(row)} data-link={link && ''} onClick={link ? (event) => follow(event, link) : undefined}>
              {columns.map(({ header, cell, from, align, dim, wrap }) => (
                <td key={header} data-from={from} data-align={align} data-dim={dim} data-wrap={wrap}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
