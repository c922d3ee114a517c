import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import classes from './notice.module.css';
import { colourOf, type Tone } from './status.js';

const ICONS = { bad: CircleAlert, attention: TriangleAlert, good: CircleCheck, active: Info, quiet: Info };

interface NoticeProps {
  tone?: Tone;
  title?: string;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Notice({ tone = 'quiet', title, actions, children }: NoticeProps) {
  const Icon = ICONS[tone];
  return (
    <div
      className={classes.notice}
      style={{ color: colourOf(tone) }}
      {...(tone === 'bad' && { role: 'alert', tabIndex: -1 })}
    >
      <Icon size={16} />
      <div className={classes.text}>
        {title && <strong>{title}</strong>}
        {children}
      </div>
      {actions && <div className={classes.actions}>{actions}</div>}
    </div>
  );
}
