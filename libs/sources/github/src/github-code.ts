import { truncate } from '#rules';
import {
  ignoreStatus,
  TrackerError,
  type CodeHost,
  type CommitCheck,
  type CommitChecks,
  type NewPullRequest,
  type PullRequest,
} from '#sources/port';
import { ifAvailable, type GithubApi } from './github-api.js';
import { readCi, statusOf, type CiResult } from './github-ci.js';
import type { GithubPull, Schemas } from './github-items.js';
import { findRepository } from './github-source.js';

const toPullRequest = ({ number, html_url, head, user, state, merged_at, updated_at }: GithubPull): PullRequest => ({
  number,
  url: html_url,
  headSha: head.sha,
  author: user?.login ?? '',
  updatedAt: new Date(updated_at),
  state: merged_at ? 'merged' : state === 'open' ? 'open' : 'closed',
});

const toCheck = ({ name, conclusion, said, url, startedAt }: CiResult): CommitCheck => ({
  name: conclusion === 'cancelled' ? `${name} (cancelled)` : name,
  status: statusOf(conclusion),
  startedAt,
  detail: `${said} ${url}`.trim(),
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

  async openPullRequest({ branch, base, title, body }: NewPullRequest): Promise<PullRequest> {
    const { owner, has_pull_requests: hasPullRequests } = await this.api.readRepository();
    if (hasPullRequests === false) throw new TrackerError('permanent', 'The repository has pull requests turned off.');
    const path = `${this.api.repo}/pulls`;
    const findOpen = async () =>
      (
        await this.api.get<GithubPull[]>(
          `${path}?state=open&head=${encodeURIComponent(`${owner.login}:${branch}`)}`,
          SKIP_REMEMBERED_REFUSAL,
        )
      ).data[0];
    const create = async () => {
      const wanted = { head: branch, base, title: truncate(title, 256), body: truncate(body, 65_536) };
      try {
        return (await this.api.send<GithubPull>('POST', path, { body: wanted })).data;
      } catch (error) {
        // GitHub allows one open pull request for a branch, and another server may have just made it.
        const existing = error instanceof TrackerError && error.status === 422 && (await findOpen());
        if (!existing) throw error;
        return existing;
      }
    };
    return toPullRequest((await findOpen()) ?? (await create()));
  }

  private async find<Data>(path: string): Promise<Data | undefined> {
    const answer = await this.api
      .get<Data>(`${this.api.repo}/${path}`, SKIP_REMEMBERED_REFUSAL)
      .catch(ignoreStatus(404, 422));
    // GitHub also answers 404 when the token has lost the repository.
    if (!answer) await this.api.readRepository();
    return answer?.data;
  }
}
