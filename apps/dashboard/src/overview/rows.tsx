import type { ReactNode } from 'react';
import { Status, type Look } from '../ui/status.js';
import { RelativeTime } from '../ui/time.js';
import classes from './rows.module.css';

export function Rows({ children }: { children: ReactNode }) {
  return <ul className={classes.rows}>{children}</ul>;
}

export interface RowProps {
  look: Look;
  title: ReactNode;
  detail?: ReactNode;
  since?: string | null;
  actions?: ReactNode;
  /** Under the rest, at full width. */
  body?: ReactNode;
}

/** Something to do, with the means to do it. */
export function Row({ look, title, detail, since, actions, body }: RowProps) {
  return (
    <li className={classes.row}>
      <Status look={look} iconOnly />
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
