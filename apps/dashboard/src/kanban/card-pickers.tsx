import { MultiSelect, Select, type MultiSelectProps, type SelectProps } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { useState } from 'react';
import type { CardCreateDto, CardDto } from '#sdk';
import { useBoardProject, usePromptAgents, useRunners } from '../api/lists.js';
import { useApiQuery } from '../api/queries.js';

const NOBODY = 'nobody';

/** Encodes an assignee as the single string that the picker takes. */
export const choiceOf = (assignee: CardDto['assignee'] | undefined) =>
  assignee ? (assignee.agent ? `agent ${assignee.agent}` : `runner ${assignee.runnerId}`) : NOBODY;

export function assigneeOf(choice: string): CardCreateDto['assignee'] {
  const name = choice.slice(choice.indexOf(' ') + 1);
  return choice === NOBODY ? null : choice.startsWith('agent ') ? { agent: name } : { runner: name };
}

export function useCardLabels(): string[] {
  const id = useBoardProject().data?.id ?? '';
  const query = useApiQuery(['card labels', id], (api) => api.listProjectLabels({ path: { id } }), { enabled: !!id });
  return query.data?.labels ?? [];
}

export function AssigneePicker({ current, ...props }: SelectProps & { current?: CardDto['assignee'] }) {
  const agents = usePromptAgents().map(({ profile }) => ({ value: `agent ${profile}`, label: profile }));
  const runners = (useRunners().data ?? []).map(({ id, name }) => ({ value: `runner ${id}`, label: `Any on ${name}` }));
  // The card's assignee may have left the fleet since.
  const isGone = current && ![...agents, ...runners].some(({ value }) => value === choiceOf(current));
  const gone = isGone ? [{ value: choiceOf(current), label: current.agent ?? `Any on ${current.runner}` }] : [];
  return (
    <Select
      searchable
      allowDeselect={false}
      nothingFoundMessage="No such agent or runner"
      onFocus={({ currentTarget }) => currentTarget.select()}
      data={[
        { value: NOBODY, label: 'Nobody' },
        ...gone,
        { group: 'Agents', items: agents },
        { group: 'Runners', items: runners },
      ]}
      {...props}
    />
  );
}

/** The board may be far too large to list, so the server searches it. Values are the cards' numbers. */
export function ParentsPicker({ card, value = [], ...props }: MultiSelectProps & { card?: CardDto }) {
  const [typed, setTyped] = useState('');
  const [search] = useDebouncedValue(typed.trim(), 200);
  const found = useApiQuery(
    ['cards', search],
    (api) => api.listCards({ query: { search: search || undefined, limit: 20 } }),
    {
      keepPrevious: true,
    },
  );
  const titles = new Map<string, string>(value.map((number) => [number, '']));
  for (const { number, title } of [...(card?.parents ?? []), ...(found.data?.cards ?? [])]) {
    if (number !== card?.number) titles.set(String(number), title);
  }
  return (
    <MultiSelect
      searchable
      hidePickedOptions
      searchValue={typed}
      onSearchChange={setTyped}
      nothingFoundMessage="No such card"
      data={[...titles].map(([number, title]) => ({ value: number, label: `#${number} ${title}` }))}
      value={value}
      {...props}
    />
  );
}
