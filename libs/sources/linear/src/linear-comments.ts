import { createHash } from 'node:crypto';
import { z } from 'zod';
import { cleanText } from '#rules';
import type { FetchedOccurrence, NewComment, OccurrenceQuery } from '#sources/port';
import { allPages, type LinearApi } from './linear-api.js';
import { isRefusal } from './linear-errors.js';
import { COMMENTS, CREATE_COMMENT, ONE_ISSUE } from './linear-operations.js';

const PROFILE = String.raw`https://linear\.app/[\w-]+/profiles/([\w.%+-]*[\w%])`;

/** The forms that a mention takes in Linear's Markdown. Each captures the name. */
const MENTIONS = [
  new RegExp(String.raw`@?\[[^[\]\n]*\]\(<?${PROFILE}>?\)`, 'g'),
  new RegExp(`<${PROFILE}>`, 'g'),
  new RegExp(PROFILE, 'g'),
  /@\[([^[\]\n]+)\]\([^()\s]*\)/g,
  /@((?:[\w.-]|\\_)+)/g,
];

export function withPlainMentions(markdown: string): string {
  const plain = (_: string, name: string) => `@${name.replaceAll('\\_', '_')}`;
  return MENTIONS.reduce((text, form) => text.replace(form, plain), markdown);
}

/** Linear lets us choose a comment's id, if it has the form of a UUID v4, and takes each id only once. */
export function commentIdFor(effectId: string): string {
  const hex = createHash('sha256').update(`parallax comment ${effectId}`).digest('hex');
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');
}

export async function readComments(
  api: LinearApi,
  issueId: string,
  { since, effectIds }: OccurrenceQuery,
): Promise<FetchedOccurrence[]> {
  const ours = new Map(effectIds.map((effectId) => [commentIdFor(effectId), effectId]));
  const filter = { issue: { id: { eq: issueId } }, createdAt: { gte: since.toISOString() } };
  const comments = await allPages(async (after) => (await api.query(COMMENTS, { filter, after })).comments);
  return comments
    .reverse()
    .map(({ id, body, url, createdAt, user, botActor }) => ({
      type: 'comment' as const,
      id,
      author: user?.id ?? botActor?.id ?? '',
      body: withPlainMentions(cleanText(body)),
      url,
      label: '',
      at: new Date(createdAt),
      ...(!user && { isBot: true }),
      ...(ours.has(id) && { effectId: ours.get(id) }),
    }))
    .sort((a, b) => a.at.getTime() - b.at.getTime());
}

export async function postComment(
  api: LinearApi,
  key: string,
  comment: NewComment,
  signal: AbortSignal,
): Promise<void> {
  const id = commentIdFor(comment.id);
  const hasLanded = async () =>
    (await api.query(COMMENTS, { filter: { id: { eq: id } }, after: null }, signal)).comments.nodes.length > 0;
  if (comment.isRepeat && (await hasLanded())) return;

  const issueId = z.guid().safeParse(key).data ?? (await api.query(ONE_ISSUE, { id: key }, signal)).issue.id;
  try {
    await api.mutate(CREATE_COMMENT, { input: { id, issueId, body: comment.markdown } }, signal);
  } catch (error) {
    // An earlier attempt may have landed since we looked.
    if (!isRefusal(error) || !(await hasLanded())) throw error;
  }
}
