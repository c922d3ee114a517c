import { setTimeout as sleep } from 'node:timers/promises';
import { text } from 'node:stream/consumers';
import { z } from 'zod';
import type { Item } from '#rules';
import { download, rememberingRoles, type BodyVersion, type Vetting } from '#sources/port';
import { ifAvailable, unlessGone, type GiteaApi } from './gitea-api.js';
import { hasWriteAccess } from './gitea-roles.js';
import type { Commit, Issue } from './gitea-shapes.js';
import { loginOf, pushesIn, readTimeline } from './gitea-timeline.js';

/** Gitea records a push a moment after the head has moved, and records none that brought no commit of its own. */
const PUSH_WAITS_MS = [0, 300, 1500];

const editsSchema = z.object({ results: z.array(z.object({ name: z.string() })).nullable() });

export class GiteaVetting implements Vetting {
  readonly isTrusted = rememberingRoles((login) => hasWriteAccess(this.api, login));

  constructor(private readonly api: GiteaApi) {}

  /** Gitea's API has no earlier bodies. So this gives only the time from which the present one certainly stood. */
  async bodyVersions(item: Item): Promise<BodyVersion[] | null> {
    const { api } = this;
    const issue = await api.find<Issue>(`issues/${item.number}`);
    if (!issue) return null;
    const [createdAt, updatedAt] = [Date.parse(issue.created_at), Date.parse(issue.updated_at)];
    // Any update may have been an edit. What was done in the second of the last one is taken to be that update.
    const editedAt = (await this.lastEdit(issue)) ?? (updatedAt > createdAt ? updatedAt - 1 : 'never');
    if (editedAt === 'never') return [];
    return [
      { body: null, editor: null, at: new Date(createdAt) },
      { body: item.body, editor: null, at: new Date(editedAt) },
    ];
  }

  async pushers(before: Item, after: Item) {
    const { api } = this;
    for (const waitMs of PUSH_WAITS_MS) {
      await sleep(waitMs);
      const pushes = pushesIn((await readTimeline(api, after.number!).catch(unlessGone)) ?? []);
      const indexOf = ({ headSha }: Item) => pushes.findLastIndex(({ commits }) => commits.at(-1) === headSha);
      const newest = indexOf(after);
      if (newest < 0) continue;
      const since = pushes.slice(Math.min(indexOf(before) + 1, newest), newest + 1);
      const logins = [...new Set(since.flatMap(({ by, isListing }) => (by && !isListing ? by : [])))];
      if (logins.length) return { logins, proven: since.every(({ by, isListing }) => by && !isListing) };
      break;
    }
    const path = `${api.repo}/git/commits/${after.headSha}?stat=false&files=false&verification=false`;
    const commit = await api.get<Commit>(path).catch(ifAvailable);
    const login = commit && (loginOf(commit.committer) || loginOf(commit.author));
    return { logins: login ? [login] : [], proven: false };
  }

  /** Reads the menu of edits on the item's page, which takes no token. Undefined when that page is not public. */
  private async lastEdit({ number, repository }: Issue): Promise<number | 'never' | undefined> {
    const { client, site } = this.api;
    const url = new URL(`${site}/${repository.full_name}/issues/${number}/content-history/list?comment_id=0`);
    try {
      const { results } = editsSchema.parse(JSON.parse(await text(download(client, url))));
      if (!results || results.length < 2) return 'never';
      // An editor's name is escaped, so it cannot hold this attribute.
      return (
        Math.max(...results.map(({ name }) => Date.parse(/\sdatetime="([^"]+)"/.exec(name)?.[1] ?? ''))) || undefined
      );
    } catch {
      return undefined;
    }
  }
}
