import { ChevronRight } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import classes from './fold.module.css';

interface FoldProps {
  title: ReactNode;
  /** Shown at the right end of the row. */
  aside?: ReactNode;
  /** The row also opens whenever this becomes true later. */
  startsOpen?: boolean;
  padded?: boolean;
  children: ReactNode;
}

/** A collapsible row of a `Panel`. Its content is not rendered while it is closed. */
export function Fold({ title, aside, startsOpen = false, padded, children }: FoldProps) {
  const [isOpen, setOpen] = useState(startsOpen);
  const [wasAsked, setAsked] = useState(startsOpen);
  if (wasAsked !== startsOpen) {
    setAsked(startsOpen);
    if (startsOpen) setOpen(true);
  }
  return (
    <div className={classes.fold}>
      <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <ChevronRight size={14} />
        <span className={classes.title}>{title}</span>
        <span className={classes.aside}>{aside}</span>
      </button>
      {isOpen && <div className={padded ? classes.padded : undefined}>{children}</div>}
    </div>
  );
}
