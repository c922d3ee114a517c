import { Kbd, SegmentedControl, Text } from '@mantine/core';
import { SearchX, SquareKanban } from 'lucide-react';
import { useState } from 'react';
import type { BoardDto, CardDto, Parallax, SavedBoardSettingsDto } from '#sdk';
import { useAgentNames } from '../api/lists.js';
import { useApiQuery } from '../api/queries.js';
import { useReadOnly } from '../api/session.js';
import { NumberField } from '../forms/fields.js';
import { FormDialogButton } from '../forms/form-dialog.js';
import { FilterBar, SelectFilter, TextFilter, useFilters } from '../ui/filters.js';
import { formatCount } from '../ui/format.js';
import { Page, Panel } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { BoardColumn, type BoardFilter } from './board-column.js';
import { CardFormButton } from './card-form.js';
import { useCardLabels } from './card-pickers.js';
import { COLUMN_STYLES } from './card-styles.js';
import { IntegrateButton } from './integrate.js';
import classes from './kanban.module.css';
import { useMove } from './move.js';

const FILTERS = ['search', 'label', 'agent', 'archived'] as const;
const CARDS_PER_PAGE = 25;

export function KanbanScreen() {
  const { values, isFiltered } = useFilters(FILTERS);
  const filter: BoardFilter = { ...values, archived: values.archived ? 'true' : undefined, limit: CARDS_PER_PAGE };
  const query = useApiQuery(['board', filter], (api) => api.getBoard({ query: filter }), { keepPrevious: true });
  return (
    <Page
      title="Board"
      actions={
        <>
          {query.data && <ReviewLimitButton settings={query.data} />}
          <IntegrateButton />
          <CardFormButton variant="filled" />
        </>
      }
    >
      <FilterBar names={FILTERS}>
        <TextFilter name="search" label="Search" placeholder="Search" />
        <SelectFilter name="label" label="Label" options={useCardLabels()} />
        <SelectFilter name="agent" label="Agent" options={useAgentNames()} />
        <SelectFilter name="archived" label="Archive" options={[{ value: 'true', label: 'Archived cards' }]} />
      </FilterBar>
      <Loaded query={query}>
        {(board) =>
          board.columns.some(({ count }) => count > 0) ? (
            <Columns board={board} filter={filter} />
          ) : (
            <Panel>
              {isFiltered ? (
                <Empty icon={SearchX} title="No card fits these filters" />
              ) : (
                <Empty
                  icon={SquareKanban}
                  title="No cards yet"
                  description="Give a card to an agent. Its answer comes back as a comment, for you to review."
                />
              )}
            </Panel>
          )
        }
      </Loaded>
    </Page>
  );
}

function Columns({ board, filter }: { board: BoardDto; filter: BoardFilter }) {
  const { columns } = board;
  const [dragged, setDragged] = useState<CardDto | null>(null);
  const { dialog, ...moves } = useMove(columns.flatMap(({ cards }) => cards));
  const controls = { ...moves, dragged, setDragged };
  const { values, set } = useFilters(['column']);
  const chosen = columns.find(({ name }) => name === values.column)?.name ?? 'todo';
  return (
    <div className={classes.board}>
      {dialog}
      <SegmentedControl
        hiddenFrom="sm"
        aria-label="Column"
        value={chosen}
        onChange={(column) => set({ column })}
        data={columns.map(({ name, count }) => ({
          value: name,
          label: `${COLUMN_STYLES[name].label} ${formatCount(count)}`,
        }))}
      />
      <div className={classes.columns}>
        {columns.map((column) => (
          <BoardColumn
            key={column.name}
            column={column}
            filter={filter}
            controls={controls}
            review={column.name === 'review' ? board : undefined}
            isChosen={column.name === chosen}
          />
        ))}
      </div>
      {!useReadOnly() && (
        <Text visibleFrom="sm" c="dimmed" size="xs">
          Drag a card to move it, or focus it and press <Kbd size="xs">Shift</Kbd> with <Kbd size="xs">←</Kbd> or{' '}
          <Kbd size="xs">→</Kbd>.
        </Text>
      )}
    </div>
  );
}

const draftOf = ({ reviewLimit }: SavedBoardSettingsDto) => ({ reviewLimit: reviewLimit ?? undefined });

async function reread(api: Parallax) {
  const board = await api.getBoard({ query: { limit: 1 } });
  return { version: board.version, document: draftOf(board) };
}

function ReviewLimitButton({ settings }: { settings: SavedBoardSettingsDto }) {
  return (
    <FormDialogButton
      button={{
        needs: 'admin',
        children: settings.reviewLimit ? `Review limit: ${settings.reviewLimit}` : 'Review limit',
      }}
      title="Limit the cards in review"
      verb="Save"
      initial={draftOf(settings)}
      draftName="review limit"
      stored={{ what: 'the limit', version: settings.version, reread }}
      submit={(api, draft, version) =>
        api.saveBoard({ body: { reviewLimit: draft.reviewLimit ?? null }, query: { version } })
      }
      done={({ reviewLimit }) => (reviewLimit ? `Review is limited to ${reviewLimit}.` : 'Review has no limit.')}
    >
      <NumberField
        path="reviewLimit"
        label="Most cards"
        hint="No card starts while this many are in review or being worked on. Leave it empty for no limit."
        placeholder="No limit"
      />
    </FormDialogButton>
  );
}
