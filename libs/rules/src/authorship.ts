import type { Edit } from './item-edits.js';
import { normalizeName } from './text.js';

/** One run in a chain of runs that started each other. `trusted` is false when a stranger's action started it. */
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
  /** A later act has a larger number. */
  order: number;
  /** The id of its entry in the tracker's history. A new id shows that the change was undone and made again. */
  entryId?: string | undefined;
  /** Parallax made the change, whatever name the tracker shows. */
  ours?: true | undefined;
  run?: ChainLink | undefined;
  /** The item's text at the time of the act, for each field that a stranger has edited since. */
  saw?: ItemText | undefined;
}

export interface Authorship {
  author: Act;
  /** The acts, by `factKey`. A fact that is not listed came with the item, and is attributed to its author. */
  facts: Record<string, Act>;
}

export function factKey(edit: Edit): string {
  return 'name' in edit ? `${edit.field}${edit.added ? '+' : '-'}${normalizeName(edit.name)}` : edit.field;
}

/** Records the acts in the order given, after all earlier ones. */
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
