// The parts of Gitea's answers that are read. Gitea writes an empty list as null in many places.

export interface User {
  /** Negative for an account of the server's own, such as the one that stands for deleted accounts. */
  id: number;
  login: string;
}

export interface Team {
  id: number;
  name: string;
  /** The level of access to each part of a repository, such as `repo.issues`. */
  units_map: Record<string, string> | null;
}

export interface Label {
  id: number;
  name: string;
}

export interface Repository {
  id: number;
  full_name: string;
  owner: User;
  private: boolean;
  archived: boolean;
  empty: boolean;
  mirror: boolean;
  created_at: string;
  html_url: string;
  clone_url: string;
  ssh_url: string;
  default_branch: string;
  open_pr_counter: number;
  permissions?: { admin: boolean; push: boolean };
  has_issues: boolean;
  has_pull_requests: boolean;
  external_tracker?: object;
  allow_merge_commits: boolean;
  allow_squash_merge: boolean;
  allow_rebase: boolean;
  allow_rebase_explicit: boolean;
  allow_fast_forward_only_merge?: boolean;
}

interface Numbered {
  number: number;
  html_url: string;
  title: string;
  body: string;
  user: User | null;
  state: string;
  labels: Label[] | null;
  assignees: User[] | null;
  comments: number;
  created_at: string;
  updated_at: string;
}

export interface Issue extends Numbered {
  repository: { id: number; full_name: string };
  pull_request: object | null;
}

export interface Pull extends Numbered {
  /** The title begins with a prefix such as `WIP:`. */
  draft: boolean;
  /** False for a conflict, but also for a draft and while Gitea is checking. */
  mergeable: boolean;
  merge_base: string;
  merged: boolean;
  merged_at: string | null;
  merged_by: User | null;
  merge_commit_sha: string | null;
  allow_maintainer_edit: boolean;
  /** How many reviews have been submitted. */
  review_comments?: number;
  base: { label: string; sha: string; repo_id: number; repo: Repository };
  /** `label` is the branch, or empty if there never was one. `ref` is the branch only while it exists. */
  head: { label: string; ref: string; sha: string; repo_id: number };
}

export interface Comment {
  id: number;
  user: User | null;
  body: string;
  html_url: string;
  created_at: string;
  updated_at: string;
}

export interface TimelineEntry extends Comment {
  type: string;
  label: Label | null;
  assignee: User | null;
  assignee_team: Team | null;
  removed_assignee: boolean;
  old_title: string;
  new_title: string;
  review_id: number;
}

/** A request for a review is listed as a review too. */
export interface Review {
  id: number;
  user: User | null;
  team: Team | null;
  state: 'APPROVED' | 'REQUEST_CHANGES' | 'COMMENT' | 'PENDING' | 'REQUEST_REVIEW' | '';
  body: string;
  html_url: string;
  commit_id: string;
  comments_count: number;
  official: boolean;
  stale: boolean;
  dismissed: boolean;
  /** When the review was begun, despite its name. */
  submitted_at: string;
  updated_at: string;
}

export interface ReviewComment extends Comment {
  path: string;
  diff_hunk: string;
  /** The line in the reviewed commit. Zero for a comment on a removed line, which has `original_position`. */
  position: number;
  original_position: number;
  resolver: User | null;
}

export interface Status {
  /** It counts within one commit only. */
  id: number;
  context: string;
  status: string;
  description: string;
  target_url: string;
  created_at: string;
}

export interface Commit {
  sha: string;
  parents: { sha: string }[] | null;
  commit: { message: string };
  author: User | null;
  committer: User | null;
}

export interface ChangedFile {
  filename: string;
  previous_filename?: string;
  status: string;
  additions: number;
  deletions: number;
}

export interface Branch {
  commit: { id: string };
  protected: boolean;
  required_approvals: number;
  enable_status_check: boolean;
  status_check_contexts: string[] | null;
  user_can_merge: boolean;
  /** Empty unless the token's owner is an administrator of the repository. */
  effective_branch_protection_name: string;
}

export interface Attached {
  assets: { name: string; uuid: string }[] | null;
}
