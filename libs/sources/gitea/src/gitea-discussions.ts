import { cleanText, imageUrlsIn } from '#rules';
import {
  fetchImages,
  numberIn,
  readFirstMark,
  toDiscussion,
  type Comment as PortComment,
  type Discussions,
  type ImageLink,
} from '#sources/port';
import { unlessGone, type GiteaApi } from './gitea-api.js';
import type { Attached, Comment, Issue } from './gitea-shapes.js';
import { loginOf } from './gitea-timeline.js';

const ATTACHMENT = /(?:^|\/)attachments\/([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/;

const ACTIONS_ACCOUNT = -2;

/** Oldest first. Gitea does not page this list. */
export const readComments = (api: GiteaApi, number: number, signal?: AbortSignal) =>
  api.onItem(number, api.get<(Comment & Attached)[]>(`${api.repo}/issues/${number}/comments`, signal));

export function toComment(comment: Omit<Comment, 'body'>, text: Pick<PortComment, 'body' | 'ownKey'>): PortComment {
  const author = loginOf(comment.user);
  return {
    id: String(comment.id),
    author,
    authorName: author,
    isBot: comment.user?.id === ACTIONS_ACCOUNT,
    url: comment.html_url,
    createdAt: new Date(comment.created_at),
    updatedAt: new Date(comment.updated_at),
    ...text,
  };
}

export class GiteaDiscussions implements Discussions {
  constructor(private readonly api: GiteaApi) {}

  async read(key: string, ownKeys: readonly string[]) {
    const { api } = this;
    const { full_name: slug } = await api.locate();
    const issue = await api.find<Issue & Attached>(`issues/${numberIn(key)}`);
    const comments = issue && (await readComments(api, issue.number).catch(unlessGone));
    if (!issue || !comments) return null;
    return toDiscussion(
      this.imagesIn(issue, slug),
      comments.map((comment) => ({
        ...toComment(comment, readFirstMark(comment, comments, ownKeys)),
        images: this.imagesIn(comment, slug),
      })),
    );
  }

  fetchImages(links: readonly ImageLink[]) {
    const { client, site, repo, authorization } = this.api;
    const storage = new URL(`${site}${repo.slice('/repos'.length)}/attachments/`).href;
    const holds = ({ href }: URL) => href.startsWith(storage) && ATTACHMENT.test(href);
    return fetchImages(client, { holds, authorization }, links);
  }

  /**
   * An attachment is asked for under this repository, whatever address the text gives. Gitea then refuses another
   * repository's, which the token may be able to see although the writer cannot.
   */
  private imagesIn({ body, assets }: Attached & { body: string }, slug: string): ImageLink[] {
    const { site } = this.api;
    const linkTo = (url: string): ImageLink => {
      const isHere = !URL.canParse(url) || url.startsWith(`${site}/`);
      const id = isHere && ATTACHMENT.exec(url)?.[1];
      return { url: cleanText(url), downloadUrl: id ? `${site}/${slug}/attachments/${id}` : url };
    };
    const written = imageUrlsIn(body).map(linkTo);
    // An attached image that the text does not mention is shown below it.
    const attached = (assets ?? [])
      .filter(({ name, uuid }) => /\.(png|jpe?g|gif|webp)$/i.test(name) && !body.includes(uuid))
      .map(({ uuid }) => linkTo(`${site}/attachments/${uuid}`));
    return [...written, ...attached];
  }
}
