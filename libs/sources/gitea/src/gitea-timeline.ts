import { cleanText, type Edit } from '#rules';
import type { HistoryEntry } from '#sources/port';
import type { GiteaApi } from './gitea-api.js';
import type { TimelineEntry, User } from './gitea-shapes.js';

/** The prefixes that make a pull request a draft, unless the server's administrator has chosen others. */
export const DRAFT_PREFIX = /^(?:WIP:|\[WIP\])\s*/i;

const DELETED_ACCOUNT = -1;

/** Empty for a deleted account. */
export const loginOf = (user: User | null) => (user && user.id !== DELETED_ACCOUNT ? user.login : '');

/** The servers that were seen to give a whole timeline at once. */
const unpaged = new WeakSet<GiteaApi>();

/** Everything that was done to an item, oldest first, except edits of its body and comments on lines. */
export async function readTimeline(api: GiteaApi, number: number): Promise<TimelineEntry[]> {
  const entries = await api.onItem(number, readEntries(api, `${api.repo}/issues/${number}/timeline`));
  return entries.sort((a, b) => a.id - b.id);
}

/** Asked for no page, Gitea 1.25 ignores the limit and gives everything. Later versions give the first page. */
async function readEntries(api: GiteaApi, path: string): Promise<TimelineEntry[]> {
  const first = (await api.get<TimelineEntry[] | null>(`${path}?limit=1`)) ?? [];
  if (first.length > 1) unpaged.add(api);
  if (unpaged.has(api)) return first;
  // Comments on lines are taken out of a page after it is cut, and no total is given. So one empty page is not the end.
  const entries: TimelineEntry[] = [];
  for (let page = 1; ; page += 3) {
    const pages = await Promise.all([0, 1, 2].map((step) => api.page<TimelineEntry>(path, page + step)));
    entries.push(...pages.flatMap(({ data }) => data));
    if (pages.slice(1).every(({ data }) => !data.length)) return entries;
  }
}

function editsOf(entry: TimelineEntry): Edit[] {
  const listed = (field: 'labels' | 'assignees' | 'reviewers', name: string | undefined, added: boolean): Edit[] =>
    name ? [{ field, added, name: cleanText(name) }] : [];
  switch (entry.type) {
    case 'label':
      return listed('labels', entry.label?.name, entry.body === '1');
    case 'assignees':
      return listed('assignees', entry.assignee?.login, !entry.removed_assignee);
    case 'review_request':
      return listed('reviewers', entry.assignee_team?.name ?? entry.assignee?.login, !entry.removed_assignee);
    case 'change_title':
      return DRAFT_PREFIX.test(entry.old_title) === DRAFT_PREFIX.test(entry.new_title)
        ? [{ field: 'title' }]
        : [{ field: 'title' }, { field: 'isDraft' }];
    case 'close':
    case 'reopen':
    case 'merge_pull':
      return [{ field: 'state' }];
    case 'change_target_branch':
      return [{ field: 'baseBranch' }];
    default:
      return [];
  }
}

export function toHistory(timeline: readonly TimelineEntry[]): HistoryEntry[] {
  return timeline.flatMap((entry) =>
    editsOf(entry).map((edit) => ({
      id: `${entry.id} ${edit.field}`,
      edit,
      actor: loginOf(entry.user) || null,
      at: new Date(entry.created_at),
      previous: edit.field === 'title' ? cleanText(entry.old_title) : undefined,
    })),
  );
}

export interface Push {
  by: string | null;
  /** The commits that it brought, with the new head last. */
  commits: string[];
  /** It only lists the commits that were there when the pull request was opened or given another base. */
  isListing: boolean;
}

/** Oldest first. A forced push or a change of base erases the earlier ones. */
export function pushesIn(timeline: readonly TimelineEntry[]): Push[] {
  const entries = timeline.filter(({ type }) => type === 'pull_push');
  const pushes = entries.map(({ user, body }) => {
    const { commit_ids: ids, is_force_push: isForced } = JSON.parse(body) as {
      commit_ids: string[] | null;
      is_force_push: boolean;
    };
    // A forced push names the old head and the new one.
    return { by: loginOf(user) || null, commits: (ids ?? []).slice(isForced ? -1 : 0), isForced };
  });
  // A forced push that brought commits has two entries, and the first of them lists those.
  return pushes.map(({ by, commits, isForced }, index) => ({
    by,
    commits,
    isListing: index === 0 && !isForced && !pushes[1]?.isForced,
  }));
}
