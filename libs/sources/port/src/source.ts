import { normalizeName } from '#rules';

/** A repository or a team, as its tracker describes it now. */
export interface FoundSource {
  /** The tracker's id, which a rename or a transfer leaves as it is. */
  id: string;
  /** Such as `acme/shop` or `ENG`. */
  name: string;
  createdAt: Date;
  /** Set when the server serves the source's items only under its name. */
  isNameOnly?: boolean | undefined;
  /** A repository's URLs for git. They tell it from one of the same name elsewhere, where the API's address cannot. */
  cloneUrls?: string[] | undefined;
}

/** The repository or team that a project's items belong to, whatever it is called now. */
export interface Source extends Pick<FoundSource, 'name' | 'isNameOnly' | 'cloneUrls'> {
  /** Null when only its name is known. */
  id: string | null;
  /** Earlier names that still lead to it, oldest first. */
  formerNames: string[];
  /** The start of its items' keys, on a tracker that numbers items within a source. It never changes. */
  keyPrefix: string;
}

/** A project's spec with the source that it follows, which wins over the name in its filters. */
export type WithSource<Spec> = Spec & { source?: Source | undefined };

export const isSameName = (a: string | undefined, b: string | undefined) =>
  normalizeName(a ?? '') === normalizeName(b ?? '');

export function hasName({ name, formerNames }: Source, candidate: string): boolean {
  return [name, ...formerNames].some((known) => isSameName(known, candidate));
}
