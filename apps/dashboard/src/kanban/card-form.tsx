import { Checkbox } from '@mantine/core';
import { Pencil, Plus } from 'lucide-react';
import type { CardDetailDto, Parallax } from '#sdk';
import type { StoredCopy } from '../forms/conflict.js';
import { FieldRow, NumberField, ProseField, TagsField, TextField } from '../forms/fields.js';
import { FormDialogButton } from '../forms/form-dialog.js';
import { useForm } from '../forms/form.js';
import { valueAt } from '../forms/paths.js';
import type { WriteButtonProps } from '../ui/action-button.js';
import { Notice } from '../ui/notice.js';
import { TermsFields } from '../verification/terms-fields.js';
import { AssigneeField, CardsField, choiceOf, useCardLabels } from './card-pickers.js';
import { cardParams, nameOfCard } from './card-styles.js';
import { DEFAULT_TIMEOUT_SECONDS, toEdit, toNewCard, valuesOf, type CardValues } from './card-values.js';
import { isBeingWorkedOn } from './move.js';

function storedCopyOf(opened: CardDetailDto): StoredCopy<CardValues> {
  const reread = async (api: Parallax) => {
    const { card } = await api.getCard({ path: cardParams(opened) });
    return { version: card.version, document: valuesOf(card) };
  };
  return { what: 'this card', version: opened.version, reread };
}

/** Opens the form of `card`, or of a new one. */
export function CardFormButton({ card, ...props }: WriteButtonProps & { card?: CardDetailDto }) {
  const submit = (api: Parallax, values: CardValues, version: number | undefined, before: CardValues) =>
    card
      ? api.editCard({ path: cardParams(card), query: { version }, body: toEdit(before, values) })
      : api.createCard({ body: toNewCard(values) });
  return (
    <FormDialogButton
      button={{ icon: card ? Pencil : Plus, children: card ? 'Edit' : 'New card', ...props }}
      title={card ? `Edit #${card.number}` : 'New card'}
      verb={card ? 'Save' : 'Add card'}
      initial={valuesOf(card)}
      draftName={`card ${card?.number ?? 'new'}`}
      survivesReload
      stored={card && storedCopyOf(card)}
      submit={submit}
      done={(saved) => `${nameOfCard(saved.card)} is ${card ? 'saved' : 'on the board'}.`}
    >
      <CardFields card={card} />
    </FormDialogButton>
  );
}

const FIRST_SCHEDULE = { everyMinutes: 60, maxRuns: 10 };

function CardFields({ card }: { card: CardDetailDto | undefined }) {
  const { draft, set } = useForm();
  const isStanding = !!valueAt(draft, 'standing');
  return (
    <>
      <TextField keepEmpty path="title" label="Title" />
      <ProseField
        keepEmpty
        path="body"
        label="Description"
        placeholder="Markdown. The agent gets it with the title and the comments."
      />
      <FieldRow>
        <AssigneeField current={card?.assignee} />
        <NumberField
          path="timeoutSeconds"
          label="Time limit"
          unit="minutes"
          scale={60}
          placeholder={String(DEFAULT_TIMEOUT_SECONDS / 60)}
        />
      </FieldRow>
      <TagsField keepEmpty path="labels" label="Labels" placeholder="Add a label" suggestions={useCardLabels()} />
      <CardsField
        path="parents"
        label="Waits for"
        placeholder="A card's title or number"
        known={card?.parents}
        except={card?.number}
      />
      <Checkbox
        label="Standing card"
        description="It runs only on a schedule, and never by being ready."
        checked={isStanding}
        onChange={({ target }) =>
          set('standing', target.checked ? (valuesOf(card).standing ?? FIRST_SCHEDULE) : undefined)
        }
      />
      {isStanding && (
        <FieldRow>
          <NumberField path="standing.everyMinutes" label="Every" unit="minutes" />
          <NumberField path="standing.maxRuns" label="Runs in all" />
        </FieldRow>
      )}
      <TermsFields />
      {card && isBeingWorkedOn(card) && valueAt(draft, 'assignee') !== choiceOf(card.assignee) && (
        <Notice tone="attention">Changing the assignee cancels the run in progress.</Notice>
      )}
    </>
  );
}
