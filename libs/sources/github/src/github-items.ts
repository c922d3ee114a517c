import type { components } from '@octokit/openapi-types';
import { cleanText, toItem, type Item } from '#rules';
import type { FetchedItem } from '#sources/port';
import { keyFor, slugOf, type GithubProject } from './github-project.js';

export type Schemas = components['schemas'];
export type GithubIssue = Schemas['issue'];
export type GithubPull = Schemas['pull-request-simple'];

export const LONGEST_TITLE = 256;

const names = (values: (string | undefined)[]) => values.flatMap((value) => (value ? [cleanText(value)] : []));

function sight(project: GithubProject, raw: GithubIssue | GithubPull, extra: Partial<Item>): FetchedItem {
  return {
    key: keyFor(project, raw.number),
    createdAt: new Date(raw.created_at),
    updatedAt: new Date(raw.updated_at),
    sourceName: /([^/]+\/[^/]+)\/(?:issues|pull)\/\d+$/.exec(raw.html_url)?.[1],
    item: toItem({
      provider: 'github',
      projectId: project.id,
      ref: `${slugOf(project)}#${raw.number}`,
      url: raw.html_url,
      number: raw.number,
      repository: slugOf(project),
      formerRepositories: project.source?.formerNames,
      title: cleanText(raw.title),
      body: cleanText(raw.body ?? ''),
      author: raw.user?.login ?? '',
      state: raw.state,
      labels: names(raw.labels.map((label) => (typeof label === 'string' ? label : label.name))),
      assignees: names((raw.assignees ?? []).map(({ login }) => login)),
      ...extra,
    }),
  };
}

export function fetchedIssue(project: GithubProject, issue: GithubIssue): FetchedItem {
  return sight(project, issue, { kind: 'issue' });
}

export function fetchedPull(project: GithubProject, pull: GithubPull): FetchedItem {
  return sight(project, pull, {
    kind: 'pull_request',
    reviewers: names([
      ...(pull.requested_reviewers ?? []).map(({ login }) => login),
      ...(pull.requested_teams ?? []).map(({ slug }) => slug),
    ]),
    isMerged: !!pull.merged_at,
    isDraft: pull.draft ?? false,
    baseBranch: pull.base.ref,
    headBranch: pull.head.ref,
    headSha: pull.head.sha,
    // A fork that was deleted is null.
    isFork: (pull.head.repo as GithubPull['head']['repo'] | null)?.id !== pull.base.repo.id,
  });
}
