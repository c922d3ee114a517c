import { mapFacts, type Authorship } from '#rules';

/** A text's versions, oldest first, each with the time at which it was written. Null where the tracker cannot say. */
export type Versions = { text: string | null; from: Date }[] | null;

/** Times are whole seconds, and an edit in the same one counts as later. */
export function versionAt(versions: NonNullable<Versions>, at: Date) {
  return versions.findLast(({ from }) => from < at) ?? versions[0];
}

export interface TextChange {
  field: 'title' | 'body';
  /** True when the last editor is a trusted person, who has therefore seen the text as it is now. */
  isVouchedFor: boolean;
  /** The text as it was stored. Undefined for an item that is seen for the first time. */
  earlier: string | undefined;
  versions: Versions;
}

/**
 * Keeps, with each trusted act, the text that its author saw before a stranger changed it.
 * `actedAt` has the times of the acts that are new with this read; all others came before the change.
 */
export function pinText(
  authorship: Authorship,
  { field, isVouchedFor, earlier, versions }: TextChange,
  actedAt: Map<string, Date>,
) {
  return mapFacts(authorship, (act, key) => {
    if (isVouchedFor) {
      const { [field]: _, ...rest } = act.saw ?? {};
      return { ...act, saw: Object.keys(rest).length ? rest : undefined };
    }
    if (!act.trusted || act.saw?.[field] !== undefined) return act;
    const at = actedAt.get(key);
    const stood = at && versions ? versionAt(versions, at) : undefined;
    if (at && versions && stood === versions.at(-1)) return act;
    const text = stood?.text ?? earlier;
    // Nobody can be said to vouch for a text that is lost, so the act counts as that of the item's author.
    if (stood && text === undefined) return { ...act, by: authorship.author.by, trusted: false };
    return text === undefined ? act : { ...act, saw: { ...act.saw, [field]: text } };
  });
}
