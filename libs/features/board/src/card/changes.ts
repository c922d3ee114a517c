import { isDeepStrictEqual } from 'node:util';
import { normalizeName, withoutNames, type CardColumn } from '#rules';
import { isSameAssignee, type Assignee, type CardChange, type CardText, type Schedule } from './card-events.js';
import type { Card } from './card.js';
import { lacksEvidence } from './evidence.js';

// Each function returns the change that gives a card the wanted state, or none if the card has it already.

export function distinctLabels(labels: readonly string[]): string[] {
  const trimmed = labels.map((label) => label.trim());
  return trimmed.filter(
    (label, index) => trimmed.findIndex((other) => normalizeName(other) === normalizeName(label)) === index,
  );
}

export function editing(card: Card, wanted: { [Field in keyof CardText]?: CardText[Field] | undefined }): CardChange[] {
  const changed = (['title', 'body', 'timeoutSeconds', 'execution'] as const).flatMap((field) =>
    isDeepStrictEqual(wanted[field] ?? card[field], card[field]) ? [] : [[field, wanted[field]]],
  );
  return changed.length ? [{ type: 'card.edited', data: Object.fromEntries(changed) as Partial<CardText> }] : [];
}

export function labeling({ labels }: Card, add: readonly string[], remove: readonly string[]): CardChange[] {
  const added = withoutNames(distinctLabels(add), labels);
  const removed = withoutNames(labels, withoutNames(labels, withoutNames(remove, add)));
  return added.length + removed.length ? [{ type: 'card.labeled', data: { added, removed } }] : [];
}

export function linking({ parents }: Card, add: readonly number[], remove: readonly number[]): CardChange[] {
  const added = [...new Set(add)].filter((parent) => !parents.includes(parent));
  const removed = parents.filter((parent) => remove.includes(parent) && !add.includes(parent));
  return added.length + removed.length ? [{ type: 'card.linked', data: { added, removed } }] : [];
}

export function assigning(card: Card, assignee: Assignee | null): CardChange[] {
  return isSameAssignee(card.assignee, assignee) ? [] : [{ type: 'card.assigned', data: { assignee } }];
}

/** Setting a schedule that has run out, even to what it was, begins it again. */
export function scheduling(card: Card, standing: Schedule | null): CardChange[] {
  const { runs = 0, ...current } = card.standing ?? {};
  const isSame = standing ? isDeepStrictEqual(current, { ...standing }) && runs < standing.maxRuns : !card.standing;
  return isSame ? [] : [{ type: 'card.scheduled', data: { standing } }];
}

/** A card that was stopped stays in todo, and moving it there again asks for another round. */
export function moving(card: Card, to: CardColumn, reason?: string): CardChange[] {
  const override = to === 'done' && lacksEvidence(card) && reason && { override: reason };
  const isStopped = to === 'todo' && !card.wanted && !card.standing;
  return to === card.column && !isStopped ? [] : [{ type: 'card.moved', data: { to, ...override } }];
}
