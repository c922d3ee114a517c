import { cleanText, imageUrlsIn } from '#rules';
import { fetchImages, toDiscussion, type Discussions, type Fetcher, type ImageLink } from '#sources/port';
import { allPages, authorizationFor, type LinearApi } from './linear-api.js';
import { commentIdFor, withPlainMentions } from './linear-comments.js';
import { readIssue } from './linear-items.js';
import { DISCUSSION } from './linear-operations.js';
import { endpointOf, type LinearProject } from './linear-project.js';

const imagesIn = (markdown: string): ImageLink[] => imageUrlsIn(markdown).map((url) => ({ url, downloadUrl: url }));

/** The token goes with each download, so the token of another server is never sent to Linear's storage. */
export function isLinearUpload(project: Pick<LinearProject, 'apiUrl'>, { origin, pathname }: URL): boolean {
  const api = new URL(endpointOf(project)).origin;
  return api === 'https://api.linear.app'
    ? origin === 'https://uploads.linear.app'
    : origin === api && pathname.startsWith('/uploads/');
}

export class LinearDiscussions implements Discussions {
  constructor(
    private readonly api: LinearApi,
    private readonly client: Fetcher,
  ) {}

  async read(key: string, ownKeys: readonly string[]) {
    const { api } = this;
    const issue = await readIssue(api, key);
    if (!issue) return null;
    const ours = new Map(ownKeys.map((ownKey) => [commentIdFor(ownKey), ownKey]));
    const filter = { issue: { id: { eq: issue.key } } };
    const listed = await allPages(async (after) => (await api.query(DISCUSSION, { filter, after })).comments);
    const comments = listed.reverse().map(({ id, body, url, createdAt, user, botActor }) => ({
      id,
      author: user?.id ?? botActor?.id ?? '',
      authorName: cleanText(user?.name ?? botActor?.name ?? ''),
      isBot: user ? user.app : !!botActor,
      body: withPlainMentions(cleanText(body)),
      url,
      createdAt: new Date(createdAt),
      ownKey: ours.get(id) ?? null,
      images: imagesIn(cleanText(body)),
    }));
    comments.sort((a, b) => a.createdAt.getTime() - b.createdAt.getTime());
    return toDiscussion(imagesIn(issue.item.body), comments);
  }

  fetchImages(links: readonly ImageLink[]) {
    const { project } = this.api;
    const authorization = project.token ? authorizationFor(project.token) : undefined;
    return fetchImages(this.client, { holds: (url) => isLinearUpload(project, url), authorization }, links);
  }
}
