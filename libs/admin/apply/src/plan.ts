import type { Owner, Writer } from '#domain/projects';
import { fieldChanges, type Parsed, type Problem } from '#rules';
import type { AppliedDto, FieldChangeDto, Kind } from './apply.dto.js';

export interface Entry {
  id: string;
  name?: string;
}

export interface Stored<Value> {
  value: Value;
  managedBy: Owner;
}

/** One section of the config format. Its methods run in the transaction of the whole apply. */
export interface Section<Value extends Entry> {
  readonly kind: Kind;
  parse(given: object): Parsed<Value[]>;
  stored(orgId: string): Promise<Stored<Value>[]>;
  /** What saving `wanted` over `stored` would change. By default, the fields in which they differ. */
  changes?(stored: Value, wanted: Value): FieldChangeDto[];
  write(writer: Writer, edits: { save: Value[]; remove: string[] }): Promise<void>;
  /** Is called once everything is written. Each path begins with an index in `wanted`. */
  warnings?(orgId: string, wanted: Value[]): Promise<Problem[]>;
}

export interface Plan<Value> extends Pick<AppliedDto, 'added' | 'changed' | 'removed' | 'unchanged'> {
  save: Value[];
  /** The entries that would change what the config file owns. Each path begins with the entry's index. */
  refusals: Problem[];
}

export function plan<Value extends Entry>(
  section: Section<Value>,
  stored: Stored<Value>[],
  wanted: Value[],
  prune: boolean,
): Plan<Value> {
  const { kind } = section;
  const entryOf = ({ id, name }: Entry) => ({ kind, id, name });
  const unlisted = new Map(stored.map((row) => [row.value.id, row]));
  const result: Plan<Value> = { added: [], changed: [], removed: [], unchanged: [], save: [], refusals: [] };

  for (const [index, value] of wanted.entries()) {
    const before = unlisted.get(value.id);
    unlisted.delete(value.id);
    const fields = before ? (section.changes?.(before.value, value) ?? fieldChanges(before.value, value)) : [];
    if (before && !fields.length) {
      result.unchanged.push(entryOf(value));
    } else if (before?.managedBy === 'config') {
      const paths = fields.map(({ path }) => path).join(', ');
      const [path, what] = kind === 'budgets' ? [[], 'the budgets'] : [[index], `the ${kind} "${value.id}"`];
      const message = `the server's config file owns ${what}, so make this change there: ${paths}`;
      result.refusals.push({ path, message });
    } else {
      result.save.push(value);
      if (before) result.changed.push({ ...entryOf(value), fields });
      else result.added.push(entryOf(value));
    }
  }
  for (const { value, managedBy } of prune ? unlisted.values() : []) {
    if (managedBy === 'api') result.removed.push(entryOf(value));
  }
  return result;
}
