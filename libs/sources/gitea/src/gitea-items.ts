import { cleanText, toItem, type Item } from '#rules';
import {
  ignoreStatus,
  keyFor,
  slugOf,
  TrackerError,
  type FetchedItem,
  type ItemAddress,
  type PullRequest,
  numberIn,
} from '#sources/port';
import { ifAvailable, type GiteaApi } from './gitea-api.js';
import { readRequests } from './gitea-reviews.js';
import type { Issue, Label, Pull, Repository } from './gitea-shapes.js';
import { loginOf } from './gitea-timeline.js';

/** Each name once, since Gitea allows two labels to have the same. */
export const namesOf = (labels: Label[] | null) => [...new Set(labels?.map(({ name }) => cleanText(name)))];

/** Anyone who can read a repository can push a pull request that has no branch, so that counts as a fork's. */
export const isFromFork = ({ head, base }: Pull) => head.repo_id !== base.repo_id || !head.label;

export const hasIssues = (repository: Repository) => repository.has_issues && !repository.external_tracker;

/** Gitea serves no pull requests of an empty repository or of a mirror, whatever its settings say. */
export const hasPulls = (repository: Repository) =>
  repository.has_pull_requests && !repository.empty && !repository.mirror;

function toFetched({ project }: GiteaApi, raw: Issue | Pull, sourceName: string, extra: Partial<Item>): FetchedItem {
  return {
    key: keyFor(project, raw.number),
    createdAt: new Date(raw.created_at),
    updatedAt: new Date(raw.updated_at),
    sourceName,
    item: toItem({
      provider: project.provider,
      projectId: project.id,
      ref: `${slugOf(project)}#${raw.number}`,
      url: raw.html_url,
      number: raw.number,
      repository: slugOf(project),
      formerRepositories: project.source?.formerNames,
      title: cleanText(raw.title),
      body: cleanText(raw.body),
      author: loginOf(raw.user),
      state: raw.state,
      labels: namesOf(raw.labels),
      assignees: raw.assignees?.map(({ login }) => login),
      ...extra,
    }),
  };
}

export const fetchedIssue = (api: GiteaApi, issue: Issue) =>
  toFetched(api, issue, issue.repository.full_name, { kind: 'issue' });

/** `pull` is from a list, or from `readPull`. */
export async function fetchedPull(api: GiteaApi, pull: Pull): Promise<FetchedItem> {
  const { pending } = await readRequests(api, pull.number);
  return toFetched(api, pull, pull.base.repo.full_name, {
    kind: 'pull_request',
    reviewers: [...new Set(pending.flatMap(({ user, team }) => team?.name ?? user?.login ?? []))],
    isMerged: pull.merged,
    isDraft: pull.draft,
    baseBranch: pull.base.label,
    headBranch: pull.head.label,
    headSha: pull.head.sha,
    isFork: isFromFork(pull),
  });
}

export interface PullWithTip extends Pull {
  /** Null when the head branch is gone. */
  headTip: string | null;
}

/**
 * Gives `head.sha` as the lists of pull requests do. Read by itself, a pull request has its branch's tip there, which is
 * ahead just after a push, and goes on moving after the merge.
 */
export async function readPull(api: GiteaApi, number: number, signal?: AbortSignal): Promise<PullWithTip | undefined> {
  const ref = `refs/pull/${number}/head`;
  // The ref is read first, so that it is never ahead of the rest.
  const refs = await api
    .get<{ ref: string; object: { sha: string } }[]>(`${api.repo}/git/${ref}`, signal)
    .catch(ifAvailable);
  const pull = await api.find<Pull>(`pulls/${number}`, signal);
  if (!pull) return undefined;
  const { head } = pull;
  const sha = [refs ?? []].flat().find((found) => found.ref === ref)?.object.sha ?? head.sha;
  return { ...pull, head: { ...head, sha }, headTip: head.ref === head.label ? head.sha : null };
}

export const toPullRequest = (pull: Pull): PullRequest => ({
  number: pull.number,
  url: pull.html_url,
  headSha: pull.head.sha,
  author: loginOf(pull.user),
  body: cleanText(pull.body),
  state: pull.merged ? 'merged' : pull.state === 'open' ? 'open' : 'closed',
  updatedAt: new Date(pull.updated_at),
});

/** Null when the item is gone. */
export async function readItem(api: GiteaApi, { key, kind }: ItemAddress): Promise<FetchedItem | null> {
  const number = numberIn(key);
  const read = () => api.get<Issue>(`${api.repo}/issues/${number}`).catch(ignoreStatus(404));
  // An issue names its repository, so the usual read takes one request.
  let issue = kind === 'issue' ? await read() : undefined;
  if (!issue || String(issue.repository.id) !== api.id) {
    const repository = await api.locate();
    issue = await read();
    // Gitea answers 404 for every item of a kind that is turned off, or that the token's owner may not see.
    const lacks = kind === 'issue' ? !hasIssues(repository) : !repository.has_pull_requests;
    const list = `${api.repo}/issues?type=${kind === 'issue' ? 'issues' : 'pulls'}&limit=1`;
    if (!issue && (lacks || (await api.get(list).catch(ignoreStatus(404))) === undefined)) {
      const kinds = kind === 'issue' ? 'issues' : 'pull requests';
      throw new TrackerError(
        'permanent',
        `${repository.full_name} has ${kinds} turned off, or hides them from the token.`,
      );
    }
  }
  if (!issue) return null;
  if (!issue.pull_request) return fetchedIssue(api, issue);
  const pull = await readPull(api, number);
  return pull ? fetchedPull(api, pull) : null;
}
