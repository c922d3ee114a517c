/** A field of a document: dotted, or a list when a key may itself hold a dot. */
export type Path = string | string[];

export const keysOf = (path: Path) => (typeof path === 'string' ? path.split('.') : path);

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export function valueAt(document: unknown, path: Path): unknown {
  return keysOf(path).reduce(
    (value, key) => (isRecord(value) && Object.hasOwn(value, key) ? value[key] : undefined),
    document,
  );
}

export function textAt(document: unknown, path: Path): string {
  const value = valueAt(document, path);
  return typeof value === 'string' ? value : '';
}

/** Reads a field that holds one text or a list of them. */
export function textsAt(document: unknown, path: Path): string[] {
  return [valueAt(document, path)].flat().filter((value): value is string => typeof value === 'string' && value !== '');
}

/** A mapping under this key switches something on by being there, so an empty one is not the same as none. */
const isSwitch = (key: string | undefined) => key === 'follow';

function replaced(node: unknown, [key, ...below]: string[], value: unknown, depth: number): unknown {
  if (key === undefined) return value;
  const before = valueAt(node, [key]);
  const emptied = isSwitch(key) && below.length && before !== undefined ? {} : undefined;
  const after = replaced(before, below, value, depth + 1);
  const copy = { ...(isRecord(node) && node), [key]: after === undefined ? emptied : after };
  if (copy[key] === undefined) delete copy[key];
  // A section such as `match` stays, so that the server names the missing field and not the whole section.
  return depth > 1 && !Object.keys(copy).length ? undefined : copy;
}

/** A copy that differs in this field alone. Undefined removes it, and any mapping that this leaves empty. */
export function withValue<Document>(document: Document, path: Path, value: unknown): Document {
  return replaced(document, keysOf(path), value, 0) as Document;
}

/** The deepest fields in which two documents differ. A list counts as one value. */
export function differences(before: unknown, after: unknown, at: string[] = []): string[][] {
  if (isSwitch(at.at(-1)) && (before === undefined) !== (after === undefined)) return [at];
  const [a, b] = [before === undefined ? {} : before, after === undefined ? {} : after];
  if (!isRecord(a) || !isRecord(b)) return JSON.stringify(before) === JSON.stringify(after) ? [] : [at];
  const keys = new Set([...Object.keys(a), ...Object.keys(b)]);
  return [...keys].flatMap((key) => differences(valueAt(a, [key]), valueAt(b, [key]), [...at, key]));
}

/** `theirs`, with every change that led from `base` to `mine`. */
export function rebased<Document>(base: Document, mine: Document, theirs: Document): Document {
  return differences(base, mine).reduce((merged, path) => withValue(merged, path, valueAt(mine, path)), theirs);
}
