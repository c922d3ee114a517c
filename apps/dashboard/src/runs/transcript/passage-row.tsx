import {
  Bot,
  Brain,
  CircleAlert,
  CircleCheck,
  FilePen,
  Info,
  MessageSquare,
  Plug,
  Terminal,
  TriangleAlert,
  type LucideIcon,
} from 'lucide-react';
import { memo } from 'react';
import type { RunEventDto } from '#sdk';
import { Markdown } from '../../ui/markdown.js';
import { Marked } from '../../ui/marks.js';
import type { Passage } from './passages.js';
import classes from './transcript.module.css';

const KINDS: Record<RunEventDto['kind'], { icon: LucideIcon; as: 'prose' | 'code' | 'note' }> = {
  agent_message: { icon: MessageSquare, as: 'prose' },
  result: { icon: CircleCheck, as: 'prose' },
  reasoning: { icon: Brain, as: 'note' },
  subagent: { icon: Bot, as: 'note' },
  lifecycle: { icon: Info, as: 'note' },
  warning: { icon: TriangleAlert, as: 'note' },
  error: { icon: CircleAlert, as: 'note' },
  command: { icon: Terminal, as: 'code' },
  file_change: { icon: FilePen, as: 'code' },
  mcp: { icon: Plug, as: 'code' },
};

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });

interface PassageRowProps {
  passage: Passage;
  marks: readonly string[] | undefined;
}

export const PassageRow = memo(function PassageRow({ passage, marks }: PassageRowProps) {
  const marked = (text: string) => <Marked marks={marks}>{text}</Marked>;
  const { kind, title, message, ts, level, result } = passage;
  const { icon: Icon, as } = KINDS[kind];
  return (
    <div className={classes.row} data-level={result?.level ?? level}>
      <time dateTime={ts}>{CLOCK.format(new Date(ts))}</time>
      <Icon size={14} />
      {as === 'prose' ? (
        <Markdown marks={marks}>{message}</Markdown>
      ) : (
        <div className={classes.plain} data-as={as}>
          {title && <b>{marked(title)}</b>}
          {as === 'code' ? <code>{marked(message)}</code> : marked(message)}
          {result && <samp>{marked(result.message)}</samp>}
        </div>
      )}
    </div>
  );
});
