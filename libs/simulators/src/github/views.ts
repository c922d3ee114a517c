import type { GithubComment } from './comment.js';
import type { Commit, FileChange } from './git/store.js';
import type { GithubItem } from './item.js';
import type { GithubPull } from './pull.js';
import type { GithubRepo } from './repo.js';
import type { Review, ReviewThread, ThreadComment } from './reviews.js';
import type { World } from './world.js';

// The shapes that REST answers and webhook payloads share. A field left undefined is absent on the wire.

/** The GraphQL id of a repository, of a pull request in it, or of a thread in that. */
export function nodeIdOf(repo: GithubRepo, ...within: number[]): string {
  return ['N', repo.id, ...within].join('_');
}

export function repoUrl(repo: GithubRepo): string {
  return `${repo.world.apiUrl}/repos/${repo.fullName}`;
}

export function htmlUrl({ repo, number, headSha }: GithubItem): string {
  return `${repo.world.origin}/${repo.fullName}/${headSha === null ? 'issues' : 'pull'}/${number}`;
}

export function userView(world: World, name: string): object {
  const { id, login, type } = world.accounts.named(name);
  return { login, id, type, site_admin: false, html_url: `${world.origin}/${login}` };
}

export function teamView(slug: string): object {
  return { slug, name: slug };
}

export function authorAssociation(repo: GithubRepo, login: string): string {
  if (login.toLowerCase() === repo.owner.toLowerCase()) return 'OWNER';
  if (login.endsWith('[bot]') || repo.roleOf(login) === 'none') return 'NONE';
  return repo.roleOf(login) === 'admin' ? 'MEMBER' : 'COLLABORATOR';
}

export function repoView(repo: GithubRepo): object {
  const html = `${repo.world.origin}/${repo.fullName}`;
  return {
    id: repo.id,
    node_id: nodeIdOf(repo),
    name: repo.name,
    full_name: repo.fullName,
    owner: { login: repo.owner, type: 'Organization' },
    private: repo.isPrivate,
    fork: false,
    archived: false,
    has_issues: true,
    has_pull_requests: repo.hasPullRequests,
    description: null,
    created_at: timestamp(repo.createdAt),
    default_branch: 'main',
    url: repoUrl(repo),
    html_url: html,
    clone_url: `${html}.git`,
  };
}

export function labelView(repo: GithubRepo, name: string) {
  const label = repo.labelSet.ensure(name);
  return { ...label, description: label.description ?? undefined, default: false };
}

export function commentView({ id, item, author, body, createdAt, updatedAt }: GithubComment) {
  const { repo } = item;
  return {
    id,
    url: `${repoUrl(repo)}/issues/comments/${id}`,
    html_url: `${htmlUrl(item)}#issuecomment-${id}`,
    issue_url: `${repoUrl(repo)}/issues/${item.number}`,
    user: userView(repo.world, author),
    author_association: authorAssociation(repo, author),
    body,
    created_at: timestamp(createdAt),
    updated_at: timestamp(updatedAt),
  };
}

export function issueView(item: GithubItem): object {
  return {
    id: item.id,
    url: `${repoUrl(item.repo)}/issues/${item.number}`,
    repository_url: repoUrl(item.repo),
    ...itemFields(item),
    state_reason: item.stateReason,
    comments: item.comments.length,
  };
}

/** Lists leave out what only the `full` view has, such as `merged`. */
export function pullView(pull: GithubPull, { full = false } = {}): object {
  const { repo, merged } = pull;
  return {
    id: pull.pullId,
    url: `${repoUrl(repo)}/pulls/${pull.number}`,
    issue_url: `${repoUrl(repo)}/issues/${pull.number}`,
    ...itemFields(pull),
    draft: pull.draft,
    ...branchesView(pull),
    requested_reviewers: pull.reviewers.map((login) => userView(repo.world, login)),
    requested_teams: pull.teams.map(teamView),
    merged_at: timestamp(merged?.at ?? null),
    merge_commit_sha: merged?.sha ?? null,
    ...(full && fullPullFields(pull)),
  };
}

function fullPullFields(pull: GithubPull): object {
  const { repo, merged } = pull;
  const state = pull.mergeability.known;
  return {
    merged: merged !== null,
    merged_by: merged && userView(repo.world, merged.by),
    mergeable: state === 'unknown' ? null : state !== 'dirty',
    mergeable_state: state,
    maintainer_can_modify: pull.maintainerCanModify,
    comments: pull.comments.length,
    commits: pull.commits.length,
    changed_files: pull.files.length,
  };
}

export function commitView(world: World, { sha, parents, message, author, committer, at }: Commit) {
  const signature = (name: string) => ({ name, email: `${name}@example.com`, date: timestamp(at) });
  const account = (name: string) => (world.accounts.find(name) ? userView(world, name) : null);
  return {
    sha,
    commit: { message, author: signature(author), committer: signature(committer) },
    author: account(author),
    committer: account(committer),
    parents: parents.map((parent) => ({ sha: parent })),
  };
}

export function fileView({ path, previousPath, status, patch }: FileChange): object {
  const [additions, deletions] = [/^\+/gm, /^-/gm].map((mark) => patch.match(mark)?.length ?? 0);
  return { filename: path, previous_filename: previousPath, status, additions, deletions, patch: patch || undefined };
}

export function reviewView(pull: GithubPull, { id, author, body, state, sha, submittedAt }: Review): object {
  return {
    id,
    user: userView(pull.repo.world, author),
    body,
    state,
    commit_id: sha,
    submitted_at: timestamp(submittedAt) ?? undefined,
    html_url: `${htmlUrl(pull)}#pullrequestreview-${id}`,
    author_association: authorAssociation(pull.repo, author),
  };
}

export function threadCommentView(
  thread: ReviewThread,
  { id, author, body, review, createdAt }: ThreadComment,
): object {
  const firstId = thread.comments[0]?.id;
  return {
    id,
    pull_request_review_id: review.id,
    in_reply_to_id: id === firstId ? undefined : firstId,
    path: thread.path,
    diff_hunk: thread.hunk,
    user: userView(thread.pull.repo.world, author),
    body,
    created_at: timestamp(createdAt),
    html_url: `${htmlUrl(thread.pull)}#discussion_r${id}`,
  };
}

function branchesView({ repo, head, headSha, base, firstBaseSha, isFork, author }: GithubPull): object {
  const branch = (ref: string, sha: string) => ({ label: `${repo.owner}:${ref}`, ref, sha, repo: repoView(repo) });
  const fork = { ...repoView(repo), id: repo.id + 1_000_000, full_name: `${author}/${repo.name}`, fork: true };
  return {
    head: { ...branch(head, headSha), ...(isFork && { label: `${author}:${head}`, repo: fork }) },
    base: branch(base, firstBaseSha),
  };
}

function itemFields(item: GithubItem): object {
  const { repo } = item;
  const assignees = item.assignees.map((login) => userView(repo.world, login));
  return {
    number: item.number,
    html_url: htmlUrl(item),
    title: item.title,
    body: item.body,
    state: item.state,
    locked: false,
    milestone: null,
    user: userView(repo.world, item.author),
    author_association: authorAssociation(repo, item.author),
    labels: item.labels.map((name) => labelView(repo, name)),
    assignee: assignees[0] ?? null,
    assignees,
    created_at: timestamp(item.createdAt),
    updated_at: timestamp(item.updatedAt),
    closed_at: timestamp(item.closedAt),
  };
}

export function timestamp(seconds: number | null): string | null {
  return seconds === null ? null : new Date(seconds * 1000).toISOString().replace('.000Z', 'Z');
}
