import type { Edit } from './item-edits.js';
import { normalizeName } from './text.js';

/** A run as a link in a chain. `trusted` is false when a stranger's action started it. */
export interface ChainLink {
  id: string;
  depth: number;
  trusted: boolean;
}

export type ItemText = Partial<Record<'title' | 'body', string>>;

/** Who made one fact about an item true. */
export interface Act {
  by: string | null;
  trusted: boolean;
  /** Larger is later. */
  order: number;
  /** The entry of the tracker's history, by which doing the same thing again is told from not having done anything. */
  entryId?: string | undefined;
  /** We wrote it, whatever name the tracker shows. */
  ours?: true | undefined;
  run?: ChainLink | undefined;
  /** The text as it stood then, for each field that a stranger has edited since. */
  saw?: ItemText | undefined;
}

export interface Authorship {
  author: Act;
  /** By `factKey`. A fact that is not here came with the item, and is its author's. */
  facts: Record<string, Act>;
}

export function factKey(edit: Edit): string {
  return 'name' in edit ? `${edit.field}${edit.added ? '+' : '-'}${normalizeName(edit.name)}` : edit.field;
}

/** Each act becomes the latest, in the order given. */
export function recordActs({ author, facts }: Authorship, acts: readonly [Edit, Omit<Act, 'order'>][]): Authorship {
  const recorded = { ...facts };
  let order = Object.values(facts).reduce((latest, act) => Math.max(latest, act.order), 0);
  for (const [edit, act] of acts) {
    if ('name' in edit) delete recorded[factKey({ ...edit, added: !edit.added })];
    recorded[factKey(edit)] = { ...act, order: ++order };
  }
  return { author, facts: recorded };
}

export function mapFacts({ author, facts }: Authorship, change: (act: Act, key: string) => Act): Authorship {
  return { author, facts: Object.fromEntries(Object.entries(facts).map(([key, act]) => [key, change(act, key)])) };
}
