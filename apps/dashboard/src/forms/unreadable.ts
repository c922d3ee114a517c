import type { ProblemDto } from '#sdk';
import { isRecord } from './paths.js';

/**
 * Stands in a draft for typed text that is no value yet, such as `5M` in a number field. Being in the draft, the text
 * is kept with it and counts as an edit, and the form is not sent until it is mended.
 */
export interface Unreadable {
  $typed: string;
  problem: string;
}

export const unreadable = (typed: string, problem: string): Unreadable => ({ $typed: typed, problem });

export const isUnreadable = (value: unknown): value is Unreadable =>
  isRecord(value) && typeof value.$typed === 'string';

export function unreadableIn(value: unknown, path = ''): ProblemDto[] {
  if (isUnreadable(value)) return [{ path, message: value.problem }];
  if (Array.isArray(value)) return value.flatMap((entry, index) => unreadableIn(entry, `${path}[${index}]`));
  if (!isRecord(value)) return [];
  return Object.entries(value).flatMap(([key, entry]) => unreadableIn(entry, path ? `${path}.${key}` : key));
}
