import { clipToLine, codeBlock, CONTEXT_LIMITS } from '#rules';
import type { ItemContext } from '#runner/executors';
import type { FetchedImage } from '#sources/port';
import { counted } from '#wording';
import type { ShownComment } from './comment-filter.js';
import type { ShownDiscussion } from './item-discussions.js';

const COMMENTS_IN_PROMPT = 3;
const LONGEST_IN_PROMPT = 300;

type Mask = (text: string) => string;

const nameOfImage = ({ mediaType }: FetchedImage, index: number) => `image-${index + 1}.${mediaType.split('/')[1]}`;

function authorOf({ ownKey, authorName, includedBy }: ShownComment): string {
  const name = ownKey ? 'Parallax' : clipToLine(authorName, 100) || 'A deleted account';
  return includedBy ? `${name} (not trusted here; shown since ${includedBy} asked for it)` : name;
}

function leftOutOf({ unasked, editedSince }: ShownDiscussion): string[] {
  const lines = [
    unasked && `Left out: ${counted(unasked, 'comment')} by people who are not trusted here, with any images.`,
    editedSince &&
      `Left out: ${counted(editedSince, 'comment')} that a trusted person asked for, but that may have been edited since.`,
  ];
  return lines.flatMap((line) => line || []);
}

/** Each text is in a code block of its own, so that none can pose as another author's comment. The newest that fit are kept. */
function pageOf(shown: ShownDiscussion): string {
  const { ref, text, comments, images, skipped } = shown;
  const head = text
    ? `# ${ref}: ${text.title}\n\n${codeBlock(text.body.trim() || '(No description was given.)')}`
    : `# ${ref}\n\nLeft out: its title and text, since its author is not trusted here.`;
  const sections: string[] = [];
  let room = CONTEXT_LIMITS.charactersEach - head.length;
  for (const comment of comments.toReversed()) {
    const section = `## ${authorOf(comment)}, ${comment.createdAt.toISOString()}\n\n${codeBlock(comment.body.trim())}`;
    room -= section.length;
    if (room < 0) break;
    sections.unshift(section);
  }
  const older = shown.omittedComments + comments.length - sections.length;
  const imageLines = [
    ...images.map((image, index) => `- ${nameOfImage(image, index)} is ${image.url}`),
    ...skipped
      .slice(0, CONTEXT_LIMITS.files)
      .map(({ url, reason }) => `- Not fetched: ${clipToLine(url, 300)}. ${reason}`),
  ];
  const parts = [
    head,
    ...leftOutOf(shown),
    older && `Left out: ${counted(older, 'older comment')}.`,
    ...sections,
    imageLines.length && `## Images\n\n${imageLines.join('\n')}`,
  ];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

export function filesOf(shown: ShownDiscussion, mask: Mask): ItemContext['files'] {
  const about = `The text of ${shown.ref}, and ${counted(shown.comments.length, 'comment')} on it.`;
  return [
    { name: 'discussion.md', about, data: Buffer.from(mask(pageOf(shown))).toString('base64') },
    ...shown.images.map((image, index) => ({
      name: nameOfImage(image, index),
      about: 'An image from the discussion, which says where it stood.',
      data: image.bytes.toString('base64'),
    })),
  ];
}

/** The short form, for the prompt: how the newest comments of trusted people begin, and what was left out. */
export function briefOf(shown: ShownDiscussion, mask: Mask): string[] {
  const newest = shown.comments
    .filter(({ ownKey, isBot, includedBy }) => !ownKey && !isBot && !includedBy)
    .slice(-COMMENTS_IN_PROMPT)
    .map((comment) => `- ${authorOf(comment)}: ${clipToLine(mask(comment.body.trim()), LONGEST_IN_PROMPT)}`);
  return [...(newest.length ? [`The newest comments on ${shown.ref} begin:`, ...newest] : []), ...leftOutOf(shown)];
}
