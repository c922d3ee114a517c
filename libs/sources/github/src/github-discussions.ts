import { cleanText } from '#rules';
import {
  fetchImages,
  ignoreStatus,
  readFirstMark,
  toDiscussion,
  type Discussions,
  type Fetcher,
  type ImageLink,
} from '#sources/port';
import type { GithubApi } from './github-api.js';
import type { GithubIssue, Schemas } from './github-items.js';
import { numberIn } from './github-project.js';

/** With this, each text also comes as HTML, in which a private attachment has a signed link that needs no token. */
const WITH_HTML = { accept: 'application/vnd.github.full+json' };

const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/;

const attributeOf = (tag: string, name: string) =>
  new RegExp(`\\s${name}="([^"]*)"`).exec(tag)?.[1]?.replaceAll('&amp;', '&');

/** GitHub's HTML is sanitized, so every `<img` in it is an image that readers see. */
function imagesIn({ body, body_html: html = '' }: { body?: string | null; body_html?: string }): ImageLink[] {
  const written = body?.match(/https?:\/\/[^\s"'<>()]+/g) ?? [];
  return (html.match(/<img\s(?:[^<>"]|"[^"]*")*>/g) ?? []).flatMap((tag) => {
    const downloadUrl = attributeOf(tag, 'src');
    if (!downloadUrl || attributeOf(tag, 'class') === 'emoji') return [];
    const unsigned = downloadUrl.replace(/\?.*/, '');
    const id = UUID.exec(unsigned)?.[0];
    const url = attributeOf(tag, 'data-canonical-src') ?? (id && written.find((link) => link.includes(id))) ?? unsigned;
    return [{ url: cleanText(url), downloadUrl }];
  });
}

/** GitHub.com shows even another site's image through a proxy of its own, under `githubusercontent.com`. */
export function isGithubStorage(apiUrl: string, { origin, protocol, hostname, pathname }: URL): boolean {
  const site = new URL(apiUrl.replace('://api.', '://'));
  if (origin === site.origin) return /^\/(user-attachments|storage|[^/]+\/[^/]+\/assets)\//.test(pathname);
  if (protocol !== 'https:') return false;
  return site.hostname === 'github.com'
    ? hostname.endsWith('.githubusercontent.com')
    : hostname === `media.${site.hostname}`;
}

export class GithubDiscussions implements Discussions {
  constructor(
    private readonly api: GithubApi,
    private readonly client: Fetcher,
  ) {}

  async read(key: string, ownKeys: readonly string[]) {
    const { api } = this;
    const path = `${api.repo}/issues/${numberIn(key)}`;
    const issue = await api.get<GithubIssue>(path, WITH_HTML).catch(ignoreStatus(404, 410));
    // GitHub also answers 404 when the token has lost the repository, and reading that then throws.
    if (!issue) return api.readRepository().then(() => null);
    const comments = await api.all<Schemas['issue-comment']>(`${path}/comments?per_page=100`, undefined, WITH_HTML);
    return toDiscussion(
      imagesIn(issue.data),
      comments.map((comment) => ({
        id: String(comment.id),
        author: comment.user?.login ?? '',
        authorName: comment.user?.login ?? '',
        isBot: comment.user?.type === 'Bot',
        url: comment.html_url,
        createdAt: new Date(comment.created_at),
        updatedAt: new Date(comment.updated_at),
        images: imagesIn(comment),
        ...readFirstMark(comment, comments, ownKeys),
      })),
    );
  }

  fetchImages(links: readonly ImageLink[]) {
    return fetchImages(this.client, { holds: (url) => isGithubStorage(this.api.baseUrl, url) }, links);
  }
}
