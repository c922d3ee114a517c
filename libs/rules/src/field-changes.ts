import { isDeepStrictEqual } from 'node:util';
import { formatPath, type Path } from './problems.js';

/** Values are JSON or `[secret]`, and null where the field was absent. */
export interface FieldChange {
  path: string;
  before: string | null;
  after: string | null;
}

type Fields = Record<string, unknown>;

const isFields = (value: unknown): value is Fields => value instanceof Object && !Array.isArray(value);

function compare(before: unknown, after: unknown, path: Path, secrets: readonly string[]): FieldChange[] {
  if (isDeepStrictEqual(before, after)) return [];
  const isSecret = secrets.includes(String(path[0]));
  if (!isSecret && isFields(before) && isFields(after)) {
    const [old, fresh] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
    const keys = [...new Set([...old.keys(), ...fresh.keys()])].sort();
    return keys.flatMap((key) => compare(old.get(key), fresh.get(key), [...path, key], secrets));
  }
  const shown = (value: unknown) => (value === undefined ? null : isSecret ? '[secret]' : JSON.stringify(value));
  return [{ path: formatPath(path), before: shown(before), after: shown(after) }];
}

/** Compares two objects as they would be stored. A list is compared whole, and the values under `secrets` are hidden. */
export function fieldChanges(before: object, after: object, secrets: readonly string[] = []): FieldChange[] {
  const asStored = (value: object): unknown => JSON.parse(JSON.stringify(value));
  return compare(asStored(before), asStored(after), [], secrets);
}
