import { ChevronRight } from 'lucide-react';
import { useId, type ReactNode } from 'react';
import { Link } from 'react-router';
import classes from './page.module.css';

export interface PageProps {
  title: string;
  /** The list that this page belongs to. */
  parent?: { label: string; to: string };
  actions?: ReactNode;
  children: ReactNode;
}

/** Every screen's frame. Its children are stacked with even gaps. */
export function Page({ title, parent, actions, children }: PageProps) {
  return (
    <>
      <title>{`${title} · Parallax`}</title>
      <div className={classes.header}>
        <div className={classes.trail}>
          {parent && (
            <>
              <Link to={parent.to}>{parent.label}</Link>
              <ChevronRight size={14} />
            </>
          )}
          <h1>{title}</h1>
        </div>
        {actions && <div className={classes.actions}>{actions}</div>}
      </div>
      <div className={classes.body}>{children}</div>
    </>
  );
}

interface SectionProps {
  title: string;
  count?: number;
  description?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Section({ title, count, description, actions, children }: SectionProps) {
  const id = useId();
  return (
    <section className={classes.section} aria-labelledby={id}>
      <div className={classes.heading}>
        <div>
          <h2>
            <span id={id}>{title}</span>
            {!!count && <span className={classes.count}>{count.toLocaleString()}</span>}
          </h2>
          {description && <p>{description}</p>}
        </div>
        {actions && <div className={classes.actions}>{actions}</div>}
      </div>
      {children}
    </section>
  );
}

/** A bordered box. A table or a list goes in it unpadded. */
export function Panel({ padded = false, children }: { padded?: boolean; children: ReactNode }) {
  return (
    <div className={classes.panel} data-padded={padded || undefined}>
      {children}
    </div>
  );
}

/** Equal columns, as many as fit at `min` pixels each. */
export function Columns({ min, children }: { min: number; children: ReactNode }) {
  const gridTemplateColumns = `repeat(auto-fit, minmax(min(${min}px, 100%), 1fr))`;
  return (
    <div className={classes.columns} style={{ gridTemplateColumns }}>
      {children}
    </div>
  );
}

interface WithAsideProps {
  aside: ReactNode;
  width?: number;
  /** The narrow column stays in view while the main one scrolls. */
  sticky?: boolean;
  children: ReactNode;
}

/** A main column, with a narrow one beside it, or below it on a small screen. */
export function WithAside({ aside, width = 320, sticky, children }: WithAsideProps) {
  return (
    <div className={classes.split}>
      <div className={classes.stack}>{children}</div>
      <div className={`${classes.stack} ${classes.aside}`} style={{ flexBasis: width }} data-sticky={sticky}>
        {aside}
      </div>
    </div>
  );
}
