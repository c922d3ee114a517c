import type { CardCreateDto, CardDetailDto, CardEditDto, CardScheduleDto } from '#sdk';
import { differences } from '../forms/paths.js';
import { assigneeOf, choiceOf } from './card-pickers.js';

export const DEFAULT_TIMEOUT_SECONDS = 1800;

/** A card as its form holds it. A field that has been emptied is left out. */
export interface CardValues extends Pick<CardCreateDto, 'title' | 'body' | 'timeoutSeconds' | 'execution'> {
  assignee?: string;
  labels: string[];
  parents: string[];
  standing?: CardScheduleDto | undefined;
}

export const valuesOf = (card?: CardDetailDto): CardValues => ({
  title: card?.title ?? '',
  body: card?.body ?? '',
  assignee: choiceOf(card?.assignee),
  labels: card?.labels ?? [],
  parents: card?.parents.map(({ number }) => String(number)) ?? [],
  timeoutSeconds: card?.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS,
  standing: card?.standing ? { everyMinutes: card.standing.everyMinutes, maxRuns: card.standing.maxRuns } : undefined,
  execution: card?.execution ?? {},
});

export function toNewCard(values: CardValues) {
  return {
    ...values,
    parents: values.parents.map(Number),
    assignee: assigneeOf(values.assignee),
    standing: values.standing ?? null,
    timeoutSeconds: values.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS,
  } satisfies CardCreateDto;
}

const without = <Entry>(entries: Entry[], others: Entry[]) => entries.filter((entry) => !others.includes(entry));

/** Holds only the changed fields, since sending an assignee or a schedule again would restart it. */
export function toEdit(opened: CardValues, typed: CardValues): CardEditDto {
  const [before, after] = [toNewCard(opened), toNewCard(typed)];
  const changed = <Field extends keyof typeof after>(field: Field) =>
    differences(before[field], after[field]).length ? after[field] : undefined;
  return {
    execution: changed('execution'),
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
