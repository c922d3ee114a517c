import { Text } from '@mantine/core';
import { GitMerge } from 'lucide-react';
import type { CardDto, IntegrateDto } from '#sdk';
import { CheckField, FieldRow, TextField } from '../forms/fields.js';
import { FormDialogButton } from '../forms/form-dialog.js';
import { useField } from '../forms/form.js';
import { pathTo } from '../ui/links.js';
import { useNavigateIfStillHere } from '../ui/redirect.js';
import { ParentsPicker } from './card-pickers.js';

function CardsField() {
  const { value, set, error } = useField('cards');
  const numbers = (value ?? []) as number[];
  return (
    <ParentsPicker
      label="Cards"
      placeholder={numbers.length ? undefined : 'Every verified card in Review or Done'}
      error={error}
      value={numbers.map(String)}
      onChange={(chosen) => set(chosen.map(Number))}
    />
  );
}

/** The dialog opens with `card` chosen. Without one, it integrates every verified card. */
export function IntegrateButton({ card }: { card?: CardDto }) {
  const navigate = useNavigateIfStillHere();
  const initial: IntegrateDto = card ? { cards: [card.number] } : {};
  return (
    <FormDialogButton
      button={{ icon: GitMerge, children: 'Integrate' }}
      title="Integrate verified lanes"
      verb="Integrate"
      initial={initial}
      submit={(api, body) => api.integrateCards({ body })}
      onSuccess={({ requestId }) => navigate(pathTo.request(requestId))}
    >
      {/* This text takes the focus, which would otherwise open the list of cards over the form. */}
      <Text data-autofocus tabIndex={-1}>
        The cards' lanes are merged into an integration branch, each after those that it waits for. The gates run after
        each merge, and a conflict or a failed gate stops it.
      </Text>
      <CardsField />
      <FieldRow>
        <TextField path="repository" label="Repository" placeholder="If there are several" />
        <TextField path="name" label="Name" placeholder="The base branch's" hint="parallax/integration/NAME" />
      </FieldRow>
      <CheckField path="push" label="Push the branch afterwards" />
    </FormDialogButton>
  );
}
