import { Menu, Text } from '@mantine/core';
import { Play } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import { ParallaxError, type CardDto, type Parallax } from '#sdk';
import { useAction } from '../api/use-action.js';
import { TextField } from '../forms/fields.js';
import { FormDialog } from '../forms/form-dialog.js';
import { throwIfProblems } from '../forms/form.js';
import { announce } from '../ui/announce.js';
import { useConfirm } from '../ui/confirm.js';
import { colourOf } from '../ui/status.js';
import { cardParams, COLUMN_NAMES, COLUMN_STYLES, nameOfCard, type ColumnName } from './card-styles.js';

type Move = (card: CardDto, column: ColumnName) => void;

/** True while the assignee works on the card, so that moving or reassigning it cancels a run. */
export const isBeingWorkedOn = ({ column, activity, assignee, rounds, lastResult }: CardDto) =>
  column === 'doing' && activity === 'running' && !!assignee && rounds > 0 && !lastResult;

export interface CardMoves {
  move: Move;
  /** The number of the card whose move is still pending. */
  moving: number | undefined;
  latest: { card: CardDto; column: ColumnName } | undefined;
}

/** `shown` are the cards on screen. The caller draws `dialog`, which asks for a reason when the server wants evidence. */
export function useMove(shown: CardDto[]): CardMoves & { dialog: ReactNode } {
  const [refused, setRefused] = useState<CardDto>();
  const send = async (api: Parallax, { card, column }: NonNullable<CardMoves['latest']>) => {
    try {
      await api.moveCard({ path: cardParams(card), body: { column } });
      announce(`${nameOfCard(card)} is in ${COLUMN_STYLES[column].label}.`);
    } catch (error) {
      if (!(error instanceof ParallaxError && error.code === 'needs_evidence')) throw error;
      setRefused(card);
    }
  };
  const { mutate, isPending, variables } = useAction(send);
  const confirm = useConfirm();
  const [asked, setAsked] = useState<{ card: CardDto; withdraw: () => void }>();
  useEffect(() => {
    if (shown.some(({ number, runId }) => number === asked?.card.number && runId !== asked.card.runId))
      asked?.withdraw();
  }, [shown, asked]);
  const move: Move = (card, column) => {
    if (!isBeingWorkedOn(card)) return mutate({ card, column });
    const body = `An agent is working on “${card.title}”. Moving the card cancels that run.`;
    const question = { title: 'Stop its run?', body, verb: 'Stop and move', danger: true };
    setAsked({ card, withdraw: confirm(question, () => mutate({ card, column })) });
  };
  const dialog = refused && <OverrideDialog card={refused} onClose={() => setRefused(undefined)} />;
  return { move, dialog, moving: isPending ? variables.card.number : undefined, latest: variables };
}

/** `children` is the button that opens the menu. */
export function MoveMenu({ card, move, children }: { card: CardDto; move: Move; children: ReactNode }) {
  return (
    <Menu>
      <Menu.Target>{children}</Menu.Target>
      <Menu.Dropdown miw={160}>
        {card.activity === 'stopped' && !card.standing && (
          <Menu.Item leftSection={<Play size={14} />} onClick={() => move(card, 'todo')}>
            Start again
          </Menu.Item>
        )}
        <Menu.Label>Move to</Menu.Label>
        {COLUMN_NAMES.filter((name) => name !== card.column).map((name) => {
          const { label, tone, icon: Icon } = COLUMN_STYLES[name];
          return (
            <Menu.Item
              key={name}
              leftSection={<Icon size={14} color={colourOf(tone)} />}
              onClick={() => move(card, name)}
            >
              {label}
            </Menu.Item>
          );
        })}
      </Menu.Dropdown>
    </Menu>
  );
}

function OverrideDialog({ card, onClose }: { card: CardDto; onClose: () => void }) {
  const override = async (api: Parallax, { overrideReason }: { overrideReason?: string }) => {
    if (!overrideReason?.trim())
      throwIfProblems([{ path: 'overrideReason', message: 'Say why it is done all the same.' }]);
    return api.moveCard({ path: cardParams(card), body: { column: 'done', overrideReason } });
  };
  return (
    <FormDialog
      title="Call it done without evidence?"
      verb="Override"
      danger
      initial={{}}
      submit={override}
      draftName={`override of card ${card.number}`}
      survivesReload
      done={`${nameOfCard(card)} is in Done.`}
      onClose={onClose}
    >
      <Text style={{ overflowWrap: 'anywhere' }}>
        “{card.title}”{' '}
        {card.verdict === 'failed'
          ? 'has checks, and its last run failed them'
          : 'has not passed all the checks that it was given'}
        . Calling it done also starts the cards that wait for it.
      </Text>
      <TextField path="overrideReason" label="Reason" hint="It is recorded on the card, with your name." />
    </FormDialog>
  );
}
