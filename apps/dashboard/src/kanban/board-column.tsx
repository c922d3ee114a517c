import { Button } from '@mantine/core';
import { useState } from 'react';
import type { BoardColumnDto, BoardDto, CardDto, GetBoardData } from '#sdk';
import { columnCount } from '#wording';
import { useApiQuery } from '../api/queries.js';
import { Status } from '../ui/status.js';
import { COLUMN_STYLES } from './card-styles.js';
import { CardTile, type BoardControls } from './card-tile.js';
import classes from './kanban.module.css';

export type BoardFilter = NonNullable<GetBoardData['query']>;

interface BoardColumnProps {
  column: BoardColumnDto;
  filter: BoardFilter;
  /** Given for the column that the review limit applies to. */
  review: Pick<BoardDto, 'reviewLimit' | 'inReview'> | undefined;
  /** True for the one column that a phone shows. */
  isChosen: boolean;
  controls: BoardControls;
}

/** Loads a column's pages after the first. They are one query, so all of them are refreshed together. */
function useLaterPages({ name, nextCursor }: BoardColumnDto, filter: BoardFilter, pages: number) {
  return useApiQuery(
    ['cards', name, filter, nextCursor, pages],
    async (api) => {
      const cards: CardDto[] = [];
      for (let page = 0, cursor = nextCursor; page < pages && cursor; page++) {
        const found = await api.listCards({ query: { ...filter, column: name, cursor } });
        cards.push(...found.cards);
        cursor = found.nextCursor;
      }
      return cards;
    },
    { keepPrevious: true },
  );
}

export function BoardColumn({ column, filter, review, isChosen, controls }: BoardColumnProps) {
  const { name, count } = column;
  const { dragged, setDragged, move } = controls;
  const [pages, setPages] = useState(0);
  const [isOver, setOver] = useState(false);
  const later = useLaterPages(column, filter, pages);
  const onFirstPage = new Set(column.cards.map(({ number }) => number));
  const cards = [...column.cards, ...(later.data ?? []).filter(({ number }) => !onFirstPage.has(number))];
  const droppable = dragged && dragged.column !== name ? dragged : null;

  return (
    <section
      className={classes.column}
      aria-label={COLUMN_STYLES[name].label}
      data-chosen={isChosen || undefined}
      data-over={(droppable && isOver) || undefined}
      onDragOver={(event) => {
        if (droppable) event.preventDefault();
        setOver(true);
      }}
      onDragLeave={() => setOver(false)}
      onDrop={(event) => {
        event.preventDefault();
        setOver(false);
        setDragged(null);
        if (droppable) move(droppable, name);
      }}
    >
      <h2>
        <Status status={COLUMN_STYLES[name]} />
        <span
          className={classes.count}
          data-full={(review?.reviewLimit && review.inReview >= review.reviewLimit) || undefined}
        >
          {columnCount(count, review)}
        </span>
      </h2>
      {cards.length > 0 ? (
        <ul className={classes.tiles}>
          {cards.map((card) => (
            <CardTile key={card.number} card={card} controls={controls} />
          ))}
        </ul>
      ) : (
        <p className={classes.none}>No cards</p>
      )}
      {column.nextCursor && cards.length < count && (
        <Button variant="subtle" color="gray" loading={later.isPlaceholderData} onClick={() => setPages(pages + 1)}>
          Show more ({(count - cards.length).toLocaleString()})
        </Button>
      )}
    </section>
  );
}
