import { Text } from '@mantine/core';
import { GitMerge } from 'lucide-react';
import type { CardDto, IntegrateDto } from '#sdk';
import { CheckField, FieldRow, TextField } from '../forms/fields.js';
import { FormDialogButton } from '../forms/form-dialog.js';
import { pathTo } from '../ui/links.js';
import { useNavigateIfStillHere } from '../ui/redirect.js';
import { CardsField } from './card-pickers.js';

type Draft = Omit<IntegrateDto, 'cards'> & { cards: string[] };

/** The dialog opens with `card` chosen. Without one, it integrates every verified card. */
export function IntegrateButton({ card }: { card?: CardDto }) {
  const navigate = useNavigateIfStillHere();
  const initial: Draft = { cards: card ? [String(card.number)] : [] };
  return (
    <FormDialogButton
      button={{ icon: GitMerge, children: 'Integrate' }}
      title="Integrate verified lanes"
      verb="Integrate"
      initial={initial}
      submit={(api, draft) => api.integrateCards({ body: { ...draft, cards: draft.cards.map(Number) } })}
      done={({ cards }) => `Integrating ${cards.map((number) => `#${number}`).join(', ')}.`}
      onSuccess={({ requestId }) => navigate(pathTo.request(requestId))}
    >
      {/* This text takes the focus, so that a stray Enter does not integrate every card. */}
      <Text data-autofocus tabIndex={-1}>
        The cards' lanes are merged into an integration branch, each after those that it waits for. The gates run after
        each merge, and a conflict or a failed gate stops it.
      </Text>
      <CardsField
        path="cards"
        label="Cards"
        placeholder="Every verified card in Review or Done"
        known={card && [card]}
      />
      <FieldRow>
        <TextField path="repository" label="Repository" placeholder="If there are several" />
        <TextField path="name" label="Name" placeholder="The base branch's" hint="parallax/integration/NAME" />
      </FieldRow>
      <CheckField path="push" label="Push the branch afterwards" />
    </FormDialogButton>
  );
}
