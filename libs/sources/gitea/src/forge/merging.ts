import { truncate } from '#rules';
import {
  ItemGone,
  LONGEST_BODY,
  refused,
  refusedBy,
  TrackerError,
  type Forge,
  type MergeResult,
  type PinnedPull,
  type UpdateResult,
  type WantedMerge,
} from '#sources/port';
import { ifAvailable, type GiteaApi } from '../gitea-api.js';
import { toTitle } from '../gitea-code.js';
import { readPull, type PullWithTip } from '../gitea-items.js';
import type { Issue, Repository } from '../gitea-shapes.js';
import { DRAFT_PREFIX } from '../gitea-timeline.js';
import { readBehindBy, readBranchRules } from './branches.js';
import type { MergeChecks } from './mergeability.js';

const hasMoved = ({ head, headTip, state }: PullWithTip, headSha: string) =>
  head.sha !== headSha || (state === 'open' && (headTip ?? headSha) !== headSha);

/** The last two are Gitea's own, for a repository that allows none of the others. */
function allowedStyles(repository: Repository): string[] {
  const isAllowed = {
    merge: repository.allow_merge_commits,
    squash: repository.allow_squash_merge,
    rebase: repository.allow_rebase,
    'rebase-merge': repository.allow_rebase_explicit,
    'fast-forward-only': repository.allow_fast_forward_only_merge,
  };
  return Object.entries(isAllowed).flatMap(([style, allowed]) => (allowed ? style : []));
}

/** The writes that take a pull request into its base. Each reads first, which makes it safe to repeat. */
export class Merging {
  constructor(
    private readonly api: GiteaApi,
    private readonly mergeChecks: MergeChecks,
  ) {}

  async edit(number: number, { title, body, base }: Parameters<Forge['edit']>[1], signal?: AbortSignal): Promise<void> {
    const pull = await this.read(number, signal);
    const fields = { title: title && toTitle(title, pull.draft), body: body && truncate(body, LONGEST_BODY), base };
    await this.api.write('PATCH', `pulls/${number}`, fields, signal);
  }

  async markReady(number: number, signal?: AbortSignal): Promise<void> {
    const { draft, title } = await this.read(number, signal);
    if (!draft) return;
    const ready = { title: title.replace(DRAFT_PREFIX, '') };
    if ((await this.api.write<PullWithTip>('PATCH', `pulls/${number}`, ready, signal)).draft)
      throw new TrackerError('permanent', 'Gitea still takes the title for that of a draft. Take its prefix off.');
  }

  /** Gitea's request cannot name the head that it expects. A push in the moment after the read is merged with too. */
  async updateBranch({ number, headSha }: PinnedPull, signal?: AbortSignal): Promise<UpdateResult> {
    const { api } = this;
    const pull = await this.read(number, signal);
    if (hasMoved(pull, headSha)) return { outcome: 'head-moved' };
    if (pull.state !== 'open' || !pull.base.sha) return refused('The pull request is no longer open.');
    if (!(await readBehindBy(api, pull.base.sha, headSha))) return { outcome: 'up-to-date' };
    if (!pull.headTip) return refused('The pull request has no branch to update.');
    try {
      await api.write('POST', `pulls/${number}/update?style=merge`, undefined, signal);
      return { outcome: 'started' };
    } catch (error) {
      return error instanceof TrackerError && error.status === 409
        ? { outcome: 'conflict' }
        : refusedBy(error, 403, 422);
    }
  }

  async merge(wanted: WantedMerge, signal?: AbortSignal): Promise<MergeResult> {
    const { api } = this;
    const { number, headSha, method } = wanted;
    const pull = await this.read(number, signal);
    const foregone = await this.foregoneResult(pull, wanted);
    if (foregone) return foregone;
    const allowed = allowedStyles(pull.base.repo);
    const style = allowed.find((one) => one === method) ?? allowed[0];
    if (!style) return refused('The repository allows no way of merging.');

    let failure: unknown;
    await api
      .write('POST', `pulls/${number}/merge`, { Do: style, head_commit_id: headSha, force_merge: false }, signal)
      .catch((error: unknown) => (failure = error));
    // Gitea answers 500 when the pull request depends on an open issue.
    if (failure instanceof TrackerError && failure.status === 500 && (await this.hasOpenDependency(number)))
      return refused('The pull request depends on an issue or a pull request that is still open.');
    const refusal = failure ? refusedBy(failure, 403, 404, 405, 409, 422) : undefined;
    // The answer names no commit. And a push, or another merge, may have come between the read and the write.
    const result = await this.foregoneResult(await this.read(number, signal), wanted);
    if (result) return result;
    return !refusal || /try again later|push out of date/.test(refusal.reason) ? { outcome: 'undecided' } : refusal;
  }

  /** What the pull request's state already says of a merge. Undefined when it is worth trying. */
  private async foregoneResult(pull: PullWithTip, wanted: WantedMerge): Promise<MergeResult | undefined> {
    const { api } = this;
    const { headSha, baseBranch } = wanted;
    if (hasMoved(pull, headSha) || pull.base.label !== baseBranch) return { outcome: 'head-moved' };
    if (pull.merged) return { outcome: 'merged', sha: pull.merge_commit_sha };
    if (pull.state !== 'open') return refused('The pull request is closed.');
    if (pull.draft) return refused('The pull request is a draft.');
    const mergeability = await this.mergeChecks.of(pull);
    if (mergeability === 'conflicting') return refused(`The pull request conflicts with ${baseBranch}.`);
    if (mergeability === 'unknown') return { outcome: 'undecided' };
    // Gitea notices only a moment after a push to the base that the head is behind, and would merge until then.
    const { mustBeUpToDate } = await readBranchRules(api, baseBranch);
    if (mustBeUpToDate && (await readBehindBy(api, pull.base.sha, headSha)))
      return refused(`The branch must be up to date with ${baseBranch}.`);
    return undefined;
  }

  private async hasOpenDependency(number: number): Promise<boolean> {
    const { api } = this;
    const blockers = await api.get<Issue[] | null>(`${api.repo}/issues/${number}/dependencies`).catch(ifAvailable);
    return !!blockers?.some(({ state }) => state === 'open');
  }

  private async read(number: number, signal: AbortSignal | undefined): Promise<PullWithTip> {
    await this.api.locate(signal);
    const pull = await readPull(this.api, number, signal);
    if (!pull) throw new ItemGone(`There is no pull request ${number}.`);
    return pull;
  }
}
