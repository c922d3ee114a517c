import type { ChangesDto, EventDto } from '#sdk';
import { capitalised, TRIGGER_NAMES } from '#wording';

const CHANGES: [keyof ChangesDto, string][] = [
  ['labelsAdded', 'labelled'],
  ['labelsRemoved', 'unlabelled'],
  ['assigneesAdded', 'assigned'],
  ['assigneesRemoved', 'unassigned'],
  ['reviewersAdded', 'review asked of'],
];

export const nameOfType = (type: string) =>
  (TRIGGER_NAMES as Record<string, string>)[type] ?? capitalised(type.replace(/[._]/g, ' '));

/** Describes an event by its changes, such as: Labelled “bug”; assigned “mara”. */
export function describeEvent({ type, changes }: EventDto): string {
  const parts = CHANGES.flatMap(([field, verb]) =>
    changes?.[field]?.length ? [`${verb} “${changes[field].join('”, “')}”`] : [],
  );
  return parts.length ? capitalised(parts.join('; ')) : nameOfType(type);
}
