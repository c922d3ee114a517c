import { Ban, CalendarClock, Circle, CircleCheck, CircleDot, Eye, Link2 } from 'lucide-react';
import type { CardDto } from '#sdk';
import { quoted } from '../ui/format.js';
import { EVIDENCE, REQUEST_STATUS, RUN_STATUS, SHOWN_RUN_STATUS, VERDICT, type StatusStyle } from '../ui/status.js';

export type ColumnName = CardDto['column'];

export const COLUMN_STYLES: Record<ColumnName, StatusStyle> = {
  todo: { label: 'To do', tone: 'quiet', icon: Circle },
  doing: { label: 'Doing', tone: 'active', icon: CircleDot },
  review: { label: 'Review', tone: 'attention', icon: Eye },
  done: { label: 'Done', tone: 'good', icon: CircleCheck },
};

export const COLUMN_NAMES = Object.keys(COLUMN_STYLES) as ColumnName[];

const ACTIVITY_STYLES: Record<CardDto['activity'], StatusStyle | null> = {
  running: RUN_STATUS.running,
  held: REQUEST_STATUS.held,
  waiting: REQUEST_STATUS.waiting,
  blocked: { label: 'Blocked', tone: 'attention', icon: Link2, meaning: 'It starts once its parents are done.' },
  scheduled: { label: 'Standing', tone: 'quiet', icon: CalendarClock, meaning: 'It runs only on its schedule.' },
  stopped: { label: 'Stopped', tone: 'quiet', icon: Ban, meaning: 'No run is coming.' },
  idle: null,
};

export function activityStyleOf({ activity, column, lastResult, verdict }: CardDto): StatusStyle | null {
  if (ACTIVITY_STYLES[activity] || column !== 'review') return ACTIVITY_STYLES[activity];
  if (lastResult === 'asked') return SHOWN_RUN_STATUS.asked;
  return lastResult === 'failed' && !verdict ? RUN_STATUS.failed : null;
}

export function verdictStyleOf({ hasChecks, verdict, column }: CardDto): StatusStyle | null {
  if (hasChecks && column === 'done' && verdict !== 'verified') return EVIDENCE.waived;
  if (verdict) return VERDICT[verdict];
  return hasChecks ? EVIDENCE.awaited : null;
}

export const cardParams = ({ number }: Pick<CardDto, 'number'>) => ({ id: String(number) });

export const nameOfCard = ({ number, title }: Pick<CardDto, 'number' | 'title'>) => `#${number} ${quoted(title)}`;
