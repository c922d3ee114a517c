import { plainLabels, type Item } from './item.js';
import { editNames, withoutNames } from './text.js';

const LIST_FIELDS = ['labels', 'assignees', 'reviewers'] as const;
const VALUE_FIELDS = ['title', 'body', 'state', 'isDraft', 'baseBranch', 'headSha', 'issueType'] as const;

/** One change that counts toward an item's revision, small enough to have a single author. */
export type Edit =
  { field: (typeof LIST_FIELDS)[number]; name: string; added: boolean } | { field: (typeof VALUE_FIELDS)[number] };

/** Marker labels are left out, because only the guard reads them and they never make a new revision. */
export function editsBetween(before: Item, after: Item): Edit[] {
  const listEdits = LIST_FIELDS.flatMap((field) => {
    const namesOf = (item: Item) => (field === 'labels' ? plainLabels(item.labels) : item[field]);
    return [
      ...withoutNames(namesOf(after), namesOf(before)).map((name) => ({ field, name, added: true })),
      ...withoutNames(namesOf(before), namesOf(after)).map((name) => ({ field, name, added: false })),
    ];
  });
  // A bead may be stored without its type. Learning the type is no change, and must not fire a route again.
  const known = VALUE_FIELDS.filter((field) => before[field] !== undefined && after[field] !== undefined);
  return [...listEdits, ...known.filter((field) => before[field] !== after[field]).map((field) => ({ field }))];
}

/** Returns `before` with only these edits applied, taking the new values from `after`. */
export function applyEdits(before: Item, after: Item, edits: readonly Edit[]): Item {
  return edits.reduce((item, edit) => {
    if ('name' in edit) {
      const [add, remove] = edit.added ? [[edit.name], []] : [[], [edit.name]];
      return { ...item, [edit.field]: editNames(item[edit.field], add, remove) };
    }
    return {
      ...item,
      [edit.field]: after[edit.field],
      ...(edit.field === 'state' && { isClosed: after.isClosed, isMerged: after.isMerged }),
    };
  }, before);
}

/** The values of `before` that `after` replaces, lists apart. Undefined if there are none. */
export function replacedValues(before: Item, after: Item): Partial<Item> | undefined {
  const fields = [...VALUE_FIELDS, 'isClosed', 'isMerged'] as const;
  const replaced = fields.filter((field) => before[field] !== after[field]);
  return replaced.length ? Object.fromEntries(replaced.map((field) => [field, before[field]])) : undefined;
}
