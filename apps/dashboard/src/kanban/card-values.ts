import type { CardCreateDto, CardDetailDto, CardEditDto } from '#sdk';
import { differences } from '../forms/paths.js';
import { assigneeOf, choiceOf } from './card-pickers.js';

/** A card as its form holds it. */
export const valuesOf = (card?: CardDetailDto) => ({
  title: card?.title ?? '',
  body: card?.body ?? '',
  assignee: choiceOf(card?.assignee),
  labels: card?.labels ?? [],
  parents: card?.parents.map(({ number }) => String(number)) ?? [],
  minutes: (card?.timeoutSeconds ?? 1800) / 60,
  isStanding: !!card?.standing,
  everyMinutes: card?.standing?.everyMinutes ?? 60,
  maxRuns: card?.standing?.maxRuns ?? 10,
  execution: card?.execution ?? {},
});

export type CardValues = ReturnType<typeof valuesOf>;

export function toNewCard(values: CardValues) {
  const { title, body, assignee, labels, parents, minutes, isStanding, everyMinutes, maxRuns } = values;
  return {
    title,
    body,
    labels,
    parents: parents.map(Number),
    assignee: assigneeOf(assignee),
    standing: isStanding ? { everyMinutes, maxRuns } : null,
    timeoutSeconds: Math.round(minutes * 60),
    execution: values.execution,
  } satisfies CardCreateDto;
}

const without = <Entry>(entries: Entry[], others: Entry[]) => entries.filter((entry) => !others.includes(entry));

/** Holds only the changed fields, since sending an assignee or a schedule again would restart it. */
export function toEdit(opened: CardValues, typed: CardValues): CardEditDto {
  const [before, after] = [toNewCard(opened), toNewCard(typed)];
  const changed = <Field extends keyof typeof after>(field: Field) =>
    JSON.stringify(before[field]) === JSON.stringify(after[field]) ? undefined : after[field];
  const hasNewTerms = differences(opened.execution, typed.execution).length > 0;
  return {
    execution: hasNewTerms ? typed.execution : undefined,
    title: changed('title'),
    body: changed('body'),
    timeoutSeconds: changed('timeoutSeconds'),
    assignee: changed('assignee'),
    standing: changed('standing'),
    addLabels: without(after.labels, before.labels),
    removeLabels: without(before.labels, after.labels),
    addParents: without(after.parents, before.parents),
    removeParents: without(before.parents, after.parents),
  };
}
