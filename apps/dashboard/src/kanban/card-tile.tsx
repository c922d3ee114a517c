import { ActionIcon } from '@mantine/core';
import { Ellipsis, MessageSquare } from 'lucide-react';
import { useEffect, useRef, type KeyboardEvent } from 'react';
import { Link } from 'react-router';
import type { CardDto } from '#sdk';
import { capitalised, counted } from '#wording';
import { useReadOnly } from '../api/session.js';
import { ACTS } from '../ui/click-guard.js';
import { pathTo } from '../ui/links.js';
import { RUN_STATUS, Status } from '../ui/status.js';
import { RelativeTime } from '../ui/time.js';
import { AssigneeName, IntegrationLink, Labels } from './card-parts.js';
import { activityStyleOf, COLUMN_NAMES, verdictStyleOf } from './card-styles.js';
import classes from './kanban.module.css';
import { MoveMenu, type CardMoves } from './move.js';

/** What the board shares with its columns and tiles. */
export interface BoardControls extends CardMoves {
  dragged: CardDto | null;
  setDragged: (card: CardDto | null) => void;
}

const LAST_RUN_FAILED = { ...RUN_STATUS.failed, label: 'Last run failed' };

const STEPS: Partial<Record<string, number>> = { ArrowLeft: -1, ArrowRight: 1 };

export function CardTile({ card, controls }: { card: CardDto; controls: BoardControls }) {
  const { move, moving, latest, setDragged } = controls;
  const canMove = !useReadOnly() && !card.archived;
  const status = activityStyleOf(card);
  const verdict = verdictStyleOf(card);

  // A moved card is drawn anew in its column, and would otherwise lose the keyboard's place.
  const link = useRef<HTMLAnchorElement>(null);
  const hasJustMoved = useRef(latest?.card.number === card.number && latest.column === card.column);
  useEffect(() => {
    if (hasJustMoved.current && document.activeElement === document.body) link.current?.focus();
  }, []);

  const moveByKey = (event: KeyboardEvent) => {
    const step = event.shiftKey && STEPS[event.key];
    const to = step && COLUMN_NAMES[COLUMN_NAMES.indexOf(card.column) + step];
    if (!to || !canMove || moving === card.number) return;
    event.preventDefault();
    move(card, to);
  };

  return (
    <li
      className={classes.tile}
      data-moving={moving === card.number || undefined}
      draggable={canMove}
      onDragStart={({ dataTransfer }) => {
        dataTransfer.setData('text/plain', card.url);
        dataTransfer.effectAllowed = 'copyMove';
        setDragged(card);
      }}
      onDragEnd={() => setDragged(null)}
    >
      <div className={classes.top}>
        <Link
          ref={link}
          to={pathTo.card(card.number)}
          draggable={false}
          aria-keyshortcuts={canMove ? 'Shift+ArrowLeft Shift+ArrowRight' : undefined}
          onKeyDown={moveByKey}
        >
          {card.title}
        </Link>
        {canMove && (
          <MoveMenu card={card} move={move}>
            <ActionIcon {...ACTS} aria-label={`Move #${card.number}`} className={classes.menu}>
              <Ellipsis size={16} />
            </ActionIcon>
          </MoveMenu>
        )}
      </div>
      {card.labels.length > 0 && <Labels labels={card.labels} />}
      {status && (
        <div className={classes.activity}>
          <Status status={status} /> <ActivityReason card={card} />
        </div>
      )}
      {card.standing && card.column === 'todo' && card.lastResult === 'failed' && (
        <div className={classes.activity}>
          <Status status={LAST_RUN_FAILED} />
        </div>
      )}
      {verdict && (
        <div className={classes.activity}>
          <Status status={verdict} />
        </div>
      )}
      {card.integration && (
        <div className={classes.activity}>
          <IntegrationLink integration={card.integration} />
        </div>
      )}
      <div className={classes.foot}>
        <span>#{card.number}</span>
        <AssigneeName assignee={card.assignee} />
        {card.commentCount > 0 && (
          <span className={classes.comments} role="img" aria-label={counted(card.commentCount, 'comment')}>
            <MessageSquare size={13} />
            {card.commentCount}
          </span>
        )}
      </div>
    </li>
  );
}

function ActivityReason({ card: { activity, standing, parents, reason } }: { card: CardDto }) {
  if (standing?.nextAt) {
    return (
      <p>
        Run {standing.runs + 1} of {standing.maxRuns}, <RelativeTime at={standing.nextAt} />
      </p>
    );
  }
  const blockers = parents
    .filter(({ column }) => column !== 'done')
    .map(({ number, archived }) => `#${number}${archived ? ' (archived)' : ''}`);
  if (activity === 'blocked') return <p>by {blockers.join(', ')}</p>;
  return (
    reason && <p title={reason}>{activity === 'running' || activity === 'waiting' ? reason : capitalised(reason)}</p>
  );
}
