import { truncate } from '#rules';
import {
  ignoreStatus,
  LONGEST_BODY,
  neverHad,
  TrackerError,
  type CodeHost,
  type NewPullRequest,
  type PullRequest,
} from '#sources/port';
import { findRepository } from './gitea-access.js';
import { ifAvailable, type GiteaApi } from './gitea-api.js';
import { hasPulls, isFromFork, readPull, toPullRequest } from './gitea-items.js';
import type { GiteaLabels } from './gitea-labels.js';
import { requestReviewers } from './gitea-reviews.js';
import type { Pull } from './gitea-shapes.js';
import { readChecks } from './gitea-statuses.js';
import { readTimeline, toHistory } from './gitea-timeline.js';

const LONGEST_TITLE = 255;

/** Gitea knows a draft only by its title. */
export const toTitle = (title: string, isDraft = false) => truncate(isDraft ? `WIP: ${title}` : title, LONGEST_TITLE);

export const readOpenPulls = (api: GiteaApi) => api.all<Pull>(`${api.repo}/pulls?state=open`);

export const isFromBranch = (pull: Pull, branch: string) => !isFromFork(pull) && pull.head.label === branch;

export class GiteaCode implements CodeHost {
  constructor(
    private readonly api: GiteaApi,
    private readonly labels: GiteaLabels,
  ) {}

  async answersTo(slug: string): Promise<boolean> {
    const named = await findRepository(this.api, { name: slug }).catch(ifAvailable);
    return String((await this.api.locate()).id) === named?.id;
  }

  async pullRequest(number: number): Promise<PullRequest | null> {
    const { api } = this;
    const repository = await api.locate();
    const pull = await readPull(api, number);
    // Gitea answers 404 as well when the token's owner may not see pull requests, and this list then throws.
    if (!pull && hasPulls(repository)) await api.get(`${api.repo}/pulls?limit=1`);
    return pull ? toPullRequest(pull) : null;
  }

  async hasCommit(sha: string): Promise<boolean> {
    await this.api.locate();
    const path = `git/commits/${encodeURIComponent(sha)}?stat=false&files=false&verification=false`;
    return !!(await this.api.find(path).catch(ignoreStatus(422)));
  }

  async hasPullRequests(): Promise<boolean> {
    return hasPulls(await this.api.locate());
  }

  async defaultBranch(): Promise<string> {
    return (await this.api.locate()).default_branch;
  }

  async checksOn({ headSha }: Pick<PullRequest, 'headSha'>) {
    await this.api.locate();
    return readChecks(this.api, headSha);
  }

  async openPullRequest(wanted: NewPullRequest): Promise<PullRequest> {
    const { api } = this;
    if (!(await this.hasPullRequests()))
      throw new TrackerError('permanent', 'The repository has pull requests turned off.');
    const pull = (await this.findOpen(wanted.branch)) ?? (await this.create(wanted));
    if (wanted.labels?.length || wanted.reviewers?.length) {
      const { labels, reviewers } = neverHad(toHistory(await readTimeline(api, pull.number)), wanted);
      if (labels.length) await this.labels.add(pull.number, labels);
      await requestReviewers(api, pull.number, reviewers);
    }
    return toPullRequest(pull);
  }

  /** Gitea's own look-up by branch may give an earlier pull request that is closed. */
  private async findOpen(branch: string): Promise<Pull | undefined> {
    return (await readOpenPulls(this.api)).find((pull) => isFromBranch(pull, branch));
  }

  private async create({ branch, base, title, body, isDraft }: NewPullRequest): Promise<Pull> {
    const fields = { head: branch, base, title: toTitle(title, isDraft), body: truncate(body, LONGEST_BODY) };
    try {
      return await this.api.write<Pull>('POST', 'pulls', fields);
    } catch (error) {
      // Another server may have just made it.
      const existing = error instanceof TrackerError && error.status === 409 && (await this.findOpen(branch));
      if (!existing) throw error;
      return existing;
    }
  }
}
