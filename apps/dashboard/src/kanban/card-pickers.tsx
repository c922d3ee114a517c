import { useDebouncedValue } from '@mantine/hooks';
import { useState } from 'react';
import type { CardCreateDto, CardDto, Parallax } from '#sdk';
import { useBoardProject, usePromptAgents, useRunners } from '../api/lists.js';
import { useApiQuery } from '../api/queries.js';
import { OneOfField, SeveralOfField } from '../forms/fields.js';
import { useForm } from '../forms/form.js';
import { valueAt } from '../forms/paths.js';
import { severalIn } from '../forms/picker-fields.js';
import type { FieldProps } from '../forms/use-input.js';

const NOBODY = 'nobody';

/** Encodes an assignee as the single string that the picker takes. */
export const choiceOf = (assignee: CardDto['assignee'] | undefined) =>
  assignee ? (assignee.agent ? `agent ${assignee.agent}` : `runner ${assignee.runnerId}`) : NOBODY;

export function assigneeOf(choice = NOBODY): CardCreateDto['assignee'] {
  const name = choice.slice(choice.indexOf(' ') + 1);
  return choice === NOBODY ? null : choice.startsWith('agent ') ? { agent: name } : { runner: name };
}

export function useCardLabels(): string[] {
  const id = useBoardProject().data?.id ?? '';
  const query = useApiQuery(['card labels', id], (api) => api.listProjectLabels({ path: { id } }), { enabled: !!id });
  return query.data?.labels ?? [];
}

export function AssigneeField({ current }: { current: CardDto['assignee'] | undefined }) {
  const agents = usePromptAgents().map(({ profile }) => ({ value: `agent ${profile}`, label: profile }));
  const runners = (useRunners().data ?? []).map(({ id, name }) => ({ value: `runner ${id}`, label: `Any on ${name}` }));
  // The card's assignee may have left the fleet since.
  const isGone = current && ![...agents, ...runners].some(({ value }) => value === choiceOf(current));
  const gone = isGone ? [{ value: choiceOf(current), label: current.agent ?? `Any on ${current.runner}` }] : [];
  const options = [{ value: NOBODY, label: 'Nobody' }, ...gone, ...agents, ...runners];
  return <OneOfField path="assignee" label="Assignee" placeholder="Nobody" options={options} />;
}

const SEARCH_PAUSE_MS = 200;
const LONGEST_SEARCH = 200;

/** A number is also looked up as a ref, since titles with those digits could push its card off the page. */
async function findCards(api: Parallax, text: string): Promise<CardDto[]> {
  const number = /^#?(\d+)$/.exec(text)?.[1];
  const searches = [...(number ? [`board#${number}`] : []), text.slice(0, LONGEST_SEARCH) || undefined];
  const pages = await Promise.all(searches.map((search) => api.listCards({ query: { search, limit: 20 } })));
  return [...new Map(pages.flatMap(({ cards }) => cards).map((card) => [card.number, card])).values()];
}

type Titled = Pick<CardDto, 'number' | 'title'>;

const labelOf = ({ number, title }: Titled) => `#${number} ${title}`;

interface CardsFieldProps extends FieldProps {
  /** Cards that the field may open with, whose titles it then shows. */
  known?: Titled[] | undefined;
  /** The number of a card that is not offered. */
  except?: number | undefined;
}

/** The board may be far too large to list, so the server searches it. Values are the cards' numbers, as text. */
export function CardsField({ known = [], except, hint, ...props }: CardsFieldProps) {
  const typed = severalIn(valueAt(useForm().draft, props.path)).text.trim();
  const [search] = useDebouncedValue(typed, SEARCH_PAUSE_MS);
  const found = useApiQuery(['cards', search], (api) => findCards(api, search));
  const cards = (found.data ?? []).filter(({ number }) => number !== except);
  // A picked card keeps its title after the search has moved on.
  const [labels] = useState(() => new Map<string, string>());
  for (const card of [...known, ...cards]) labels.set(String(card.number), labelOf(card));
  return (
    <SeveralOfField
      {...props}
      hint={found.error && !found.data ? `The cards could not be searched. ${found.error.message}` : hint}
      isSearching={search !== typed || found.isPending}
      labelOf={(number) => labels.get(number) ?? `#${number}`}
      options={cards.map((card) => ({
        value: String(card.number),
        label: labelOf(card),
        aliases: [String(card.number), `#${card.number}`, card.ref, card.title],
      }))}
    />
  );
}
