import type { ReactNode } from 'react';
import { Status, type StatusStyle } from '../ui/status.js';
import { RelativeTime } from '../ui/time.js';
import classes from './rows.module.css';

export function Rows({ children }: { children: ReactNode }) {
  return <ul className={classes.rows}>{children}</ul>;
}

export interface RowProps {
  status: StatusStyle;
  title: ReactNode;
  detail?: ReactNode;
  since?: string | null;
  actions?: ReactNode;
  /** Shown below the rest of the row, at full width. */
  body?: ReactNode;
}

/** One row of a list, with a status icon, a title and its actions. */
export function Row({ status, title, detail, since, actions, body }: RowProps) {
  return (
    <li className={classes.row}>
      <Status status={status} iconOnly />
      <div className={classes.content}>
        <div className={classes.text}>
          <div className={classes.title}>{title}</div>
          {(detail || since) && (
            <div className={classes.detail}>
              {detail}
              {detail && since && ' · '}
              {since && <RelativeTime at={since} />}
            </div>
          )}
        </div>
        {actions && <div className={classes.actions}>{actions}</div>}
        {body && <div className={classes.body}>{body}</div>}
      </div>
    </li>
  );
}
