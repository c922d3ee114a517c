import type { ReactNode } from 'react';
import classes from './steps.module.css';
import { RelativeTime } from './time.js';

/** Things that happened, oldest first, joined by a line. */
export function Steps({ children }: { children: ReactNode }) {
  return <ol className={classes.chain}>{children}</ol>;
}

interface StepProps {
  icon: ReactNode;
  at: string;
  note?: (string | null)[];
  children: ReactNode;
}

export function Step({ icon, at, note, children }: StepProps) {
  return (
    <li>
      <span className={classes.icon}>{icon}</span>
      <div>
        {children}
        {note && <small>{note.filter(Boolean).join(' · ')}</small>}
      </div>
      <RelativeTime at={at} />
    </li>
  );
}
