import { commandArguments, normalizeName, visibleText } from '#rules';
import { isUnchangedSince, type Discussion } from '#sources/port';

/** A trusted person starts a line with this, followed by `@login`s or links to comments, to show those to agents. */
const INCLUDE_COMMAND = '/include';

type Comment = Discussion['comments'][number];

/** `agent` is an account that one of the organization's agents declares. */
export type Standing = 'trusted' | 'agent' | 'stranger';

export type ShownComment = Comment & {
  /** For a stranger's comment: the trusted person who asked for it. */
  includedBy?: string;
};

export interface FilteredComments {
  /** Oldest first. */
  comments: ShownComment[];
  /** How many strangers' comments nobody asked for, and how many were asked for but edited afterwards. */
  unasked: number;
  editedSince: number;
}

function asksFor({ body }: Comment, { author, url }: Comment): boolean {
  const words = commandArguments(body, INCLUDE_COMMAND)?.split(/[\s,]+/) ?? [];
  return words.some(
    (word) => (!!url && word === url) || (!!author && normalizeName(word) === `@${normalizeName(author)}`),
  );
}

/** Leaves out each stranger's comment, unless a trusted person asked for it after it was written and last edited. */
export function filterComments(all: Comment[], standingOf: (author: string) => Standing): FilteredComments {
  const filtered: FilteredComments = { comments: [], unasked: 0, editedSince: 0 };
  // Our own comments repeat an agent's words, under an account that may be a maintainer's.
  const isByPerson = ({ ownKey, isBot, author }: Comment) => !ownKey && !isBot && standingOf(author) === 'trusted';
  const commands = all.filter((comment) => isByPerson(comment) && commandArguments(comment.body, INCLUDE_COMMAND));
  for (const [index, comment] of all.entries()) {
    if (comment.ownKey || standingOf(comment.author) !== 'stranger') {
      filtered.comments.push(comment);
      continue;
    }
    const asking = commands.findLast((command) => all.indexOf(command) > index && asksFor(command, comment));
    if (!asking) filtered.unasked++;
    else if (!isUnchangedSince(comment, asking.createdAt)) filtered.editedSince++;
    else filtered.comments.push({ ...comment, body: visibleText(comment.body), includedBy: asking.authorName });
  }
  return filtered;
}
