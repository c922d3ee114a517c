import { descriptionOf, serverOf, type Located } from '#descriptions';
import { inlineCode, normalizeName, parseRepositoryRef, type Item } from '#rules';

export interface ItemLink {
  /** The first line of the description. */
  line: string;
  /** The names of the issue that the merge closes. The title may close it by these, and nothing else. */
  closes: string[];
}

export interface LinkedItem {
  item: Pick<Item, 'kind' | 'ref' | 'url'>;
  /** The project that the item is in. */
  tracker: Located;
}

export interface PullPlace {
  /** The project that watches the pull request's repository. */
  host: Located;
  slug: string;
  /** Whether a merge is meant to close the issue, and is into the default branch, where alone a keyword works everywhere. */
  mayClose: boolean;
}

function plainLink({ ref, url }: LinkedItem['item']): string {
  // A forge would take a bare `board#3` or `acme/shop#3` for one of its own issues.
  const name = inlineCode(ref);
  return /^https?:\/\/[^\s<>]+$/.test(url) ? `[${name}](<${url}>)` : name;
}

/** Says which item a pull request is for. The closing keyword is used only for an issue on the pull request's own server. */
export function linkTo({ item, tracker }: LinkedItem, { host, slug, mayClose }: PullPlace): ItemLink {
  const isOnHost =
    !!descriptionOf(tracker.provider)?.code &&
    tracker.provider === host.provider &&
    serverOf(tracker) === serverOf(host);
  const issue = isOnHost && item.kind === 'issue' ? parseRepositoryRef(item.ref) : undefined;
  if (!issue) return { line: `For ${plainLink(item)}.`, closes: [] };
  const name = normalizeName(issue.repository) === normalizeName(slug) ? `#${issue.number}` : item.ref;
  if (!mayClose) return { line: `For ${name}.`, closes: [] };
  return { line: `Closes ${name}.`, closes: [name, item.ref, item.url] };
}
