import { cleanText, truncate } from '#rules';
import {
  LONGEST_BODY,
  neverHad,
  TrackerError,
  type CodeHost,
  type CommitChecks,
  type NewPullRequest,
  type PullRequest,
} from '#sources/port';
import { ifAvailable, type GithubApi } from './github-api.js';
import { readCi, toCheck } from './github-ci.js';
import { readHistory } from './github-history.js';
import { LONGEST_TITLE, type GithubPull, type Schemas } from './github-items.js';
import { requestReviewers } from './github-reviewers.js';
import { findRepository } from './github-source.js';

export const toPullRequest = ({
  number,
  html_url,
  head,
  user,
  body,
  state,
  merged_at,
  updated_at,
}: GithubPull): PullRequest => ({
  number,
  url: html_url,
  headSha: head.sha,
  author: user?.login ?? '',
  body: cleanText(body ?? ''),
  updatedAt: new Date(updated_at),
  state: merged_at ? 'merged' : state === 'open' ? 'open' : 'closed',
});

/** A run's verdict is final, so a permission that was given a moment ago must count. */
const SKIP_REMEMBERED_REFUSAL = { askAgain: true };

export class GithubCode implements CodeHost {
  constructor(private readonly api: GithubApi) {}

  async answersTo(slug: string): Promise<boolean> {
    const named = await findRepository(this.api, { name: slug }).catch(ifAvailable);
    // Reading our repository throws if the credential has lost access, so lost access never refutes an agent's claim.
    return String((await this.api.readRepository()).id) === named?.id;
  }

  async pullRequest(number: number): Promise<PullRequest | null> {
    const pull = await this.find<GithubPull>(`pulls/${number}`);
    return pull ? toPullRequest(pull) : null;
  }

  async hasCommit(sha: string): Promise<boolean> {
    return !!(await this.find(`commits/${sha}`));
  }

  async hasPullRequests(): Promise<boolean> {
    return (await this.api.readRepository()).has_pull_requests !== false;
  }

  async defaultBranch(): Promise<string> {
    return (await this.api.readRepository()).default_branch;
  }

  async checksOn({ number, headSha }: Pick<PullRequest, 'number' | 'headSha'>): Promise<CommitChecks> {
    const { results, unreadable, isActionsOnly, hasSupersededRuns } = await readCi(
      this.api,
      headSha,
      SKIP_REMEMBERED_REFUSAL,
    );
    const checks = results.map(toCheck);
    if (!isActionsOnly || unreadable.length || checks.some(({ status }) => status !== 'passed'))
      return { checks, unreadable };
    // The merge state covers the checks that the token cannot read. It may also count a superseded run.
    const pull = await this.find<Schemas['pull-request']>(`pulls/${number}`);
    const state = pull?.head.sha === headSha ? pull.mergeable_state : undefined;
    if (state === 'unstable' && !hasSupersededRuns) return { checks, unreadable, others: 'not-passing' };
    if (state === 'unknown' && pull?.state === 'open') return { checks, unreadable, others: 'computing' };
    return { checks, unreadable, others: state === 'clean' ? 'passing' : 'unknown' };
  }

  async openPullRequest(wanted: NewPullRequest): Promise<PullRequest> {
    const { api } = this;
    if (!(await this.hasPullRequests()))
      throw new TrackerError('permanent', 'The repository has pull requests turned off.');
    const pull = (await findOpenPull(api, wanted.branch)) ?? (await this.create(wanted));
    await this.addWhatItNeverHad(pull.number, wanted);
    return toPullRequest(pull);
  }

  private async create({ branch, base, title, body, isDraft }: NewPullRequest): Promise<GithubPull> {
    const { api } = this;
    const fields = {
      head: branch,
      base,
      title: truncate(title, LONGEST_TITLE),
      body: truncate(body, LONGEST_BODY),
      draft: isDraft,
    };
    try {
      return (await api.send<GithubPull>('POST', `${api.repo}/pulls`, { body: fields })).data;
    } catch (error) {
      // GitHub allows one open pull request for a branch, and another server may have just made it.
      const existing = error instanceof TrackerError && error.status === 422 && (await findOpenPull(api, branch));
      if (!existing) throw error;
      return existing;
    }
  }

  private async addWhatItNeverHad(number: number, wanted: NewPullRequest): Promise<void> {
    if (!wanted.labels?.length && !wanted.reviewers?.length) return;
    const { api } = this;
    const { labels, reviewers } = neverHad(await readHistory(api, number), wanted);
    if (labels.length) await api.send('POST', `${api.repo}/issues/${number}/labels`, { body: { labels } });
    await requestReviewers(api, number, reviewers);
  }

  private find<Data>(path: string): Promise<Data | undefined> {
    return this.api.find(path, SKIP_REMEMBERED_REFUSAL);
  }
}

/** The open pull request whose head is this branch of the repository itself. */
export async function findOpenPull(api: GithubApi, branch: string): Promise<GithubPull | undefined> {
  const { owner } = api.repository ?? (await api.readRepository());
  const path = `${api.repo}/pulls?state=open&head=${encodeURIComponent(`${owner.login}:${branch}`)}`;
  return (await api.get<GithubPull[]>(path, SKIP_REMEMBERED_REFUSAL)).data[0];
}
