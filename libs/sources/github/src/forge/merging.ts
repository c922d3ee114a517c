import { truncate } from '#rules';
import {
  ItemGone,
  LONGEST_BODY,
  refused,
  refusedBy,
  type MergeMethod,
  type MergeResult,
  type PinnedPull,
  type PullRequest,
  type UpdateResult,
  type WantedMerge,
} from '#sources/port';
import type { GithubApi } from '../github-api.js';
import { toPullRequest } from '../github-code.js';
import type { GithubGraphql } from '../github-graphql.js';
import { LONGEST_TITLE, type GithubPull, type Schemas } from '../github-items.js';
import { DEQUEUE, ENQUEUE, MARK_READY, MERGE_STATE, REVERT } from '../github-operations.js';
import type { MergeState } from '../github-shapes.js';
import { MERGE_METHODS, readBehindBy, readBranchRules } from './branches.js';
import { mergeabilityOf, tipOf } from './summaries.js';

const hasMoved = (pull: MergeState, headSha: string) =>
  pull.headRefOid !== headSha || (pull.state === 'OPEN' && (tipOf(pull.headRef) ?? headSha) !== headSha);

/** What the pull request's state already says of a merge. Undefined when it is worth trying. */
function foregoneResult(pull: MergeState, { headSha, baseBranch }: WantedMerge): MergeResult | undefined {
  if (hasMoved(pull, headSha) || pull.baseRefName !== baseBranch) return { outcome: 'head-moved' };
  if (pull.state === 'MERGED') return { outcome: 'merged', sha: pull.mergeCommit?.oid ?? null };
  if (pull.state === 'CLOSED') return refused('The pull request is closed.');
  if (pull.isInMergeQueue) return { outcome: 'queued' };
  if (pull.isDraft) return refused('The pull request is a draft.');
  if (pull.mergeable === 'CONFLICTING') return refused(`The pull request conflicts with ${baseBranch}.`);
  if (pull.mergeable === 'UNKNOWN' || pull.mergeStateStatus === 'UNKNOWN') return { outcome: 'undecided' };
  // A queue applies the rules to everyone. A direct merge would let an administrator's token pass over them.
  if (pull.isMergeQueueEnabled) return undefined;
  if (pull.mergeStateStatus === 'BEHIND') return refused(`The branch must be up to date with ${baseBranch}.`);
  if (pull.mergeStateStatus === 'BLOCKED')
    return refused(`The protection of ${baseBranch} does not allow the merge yet.`);
  return undefined;
}

/** The writes that take a pull request into its base. Each reads first, which makes it safe to repeat. */
export class Merging {
  constructor(
    private readonly api: GithubApi,
    private readonly graphql: GithubGraphql,
  ) {}

  async markReady(number: number, signal?: AbortSignal): Promise<void> {
    const { id, isDraft } = await this.read(number, signal);
    if (isDraft) await this.graphql.mutate(MARK_READY, { id }, signal);
  }

  async updateBranch({ number, headSha }: PinnedPull, signal?: AbortSignal): Promise<UpdateResult> {
    const { api } = this;
    const foregone = async (): Promise<UpdateResult | undefined> => {
      const pull = await this.read(number, signal);
      const baseSha = tipOf(pull.baseRef);
      if (hasMoved(pull, headSha)) return { outcome: 'head-moved' };
      if (pull.state !== 'OPEN' || !baseSha) return refused('The pull request is no longer open.');
      if (!(await readBehindBy(api, baseSha, headSha))) return { outcome: 'up-to-date' };
      return mergeabilityOf(pull) === 'conflicting' ? { outcome: 'conflict' } : undefined;
    };
    const result = await foregone();
    if (result) return result;
    try {
      const body = { expected_head_sha: headSha };
      await api.send('PUT', `${api.repo}/pulls/${number}/update-branch`, { body, signal });
      return { outcome: 'started' };
    } catch (error) {
      // One status stands for every cause, and GitHub may not have worked out the mergeability even now.
      const refusal = refusedBy(error, 403, 422);
      return (await foregone()) ?? (/merge conflict/i.test(refusal.reason) ? { outcome: 'conflict' } : refusal);
    }
  }

  async merge(wanted: WantedMerge, signal?: AbortSignal): Promise<MergeResult> {
    const { api } = this;
    const { number, headSha } = wanted;
    const pull = await this.read(number, signal);
    const foregone = foregoneResult(pull, wanted);
    if (foregone) return foregone;
    try {
      if (pull.isMergeQueueEnabled) {
        await this.graphql.mutate(ENQUEUE, { id: pull.id, head: headSha }, signal);
        return { outcome: 'queued' };
      }
      const method = await this.chooseMethod(pull, wanted.method);
      if (!method) return refused(`No merge method is allowed by both the repository and ${pull.baseRefName}.`);
      const path = `${api.repo}/pulls/${number}/merge`;
      const body = { sha: headSha, merge_method: method };
      const { data } = await api.send<Schemas['pull-request-merge-result']>('PUT', path, { body, signal });
      return { outcome: 'merged', sha: data.sha };
    } catch (error) {
      // A push, or a merge of this or another pull request, may have come between the read and the write.
      const refusal = refusedBy(error, 403, 405, 409, 422);
      return foregoneResult(await this.read(number, signal), wanted) ?? refusal;
    }
  }

  async leaveQueue(number: number, signal?: AbortSignal): Promise<void> {
    const { id, isInMergeQueue } = await this.read(number, signal);
    if (isInMergeQueue) await this.graphql.mutate(DEQUEUE, { id }, signal);
  }

  /** An earlier attempt is known by the name that GitHub gives a revert's branch, which no stranger can make here. */
  async openRevert(number: number, text: { title: string; body: string }, signal?: AbortSignal): Promise<PullRequest> {
    const { api } = this;
    const newest = await api.get<GithubPull[]>(`${api.repo}/pulls?state=all&per_page=100`, { signal });
    const existing = newest.data.find(
      ({ head, base }) =>
        head.ref.startsWith(`revert-${number}-`) && head.label === `${base.repo.owner.login}:${head.ref}`,
    );
    if (existing) return toPullRequest(existing);
    const { id } = await this.read(number, signal);
    const variables = { id, title: truncate(text.title, LONGEST_TITLE), body: truncate(text.body, LONGEST_BODY) };
    const { result } = await this.graphql.mutate(REVERT, variables, signal);
    const opened = await api.get<GithubPull>(`${api.repo}/pulls/${result.revertPullRequest.number}`, { signal });
    return toPullRequest(opened.data);
  }

  private async chooseMethod({ repository, baseRef, baseRefName }: MergeState, preferred: MergeMethod | undefined) {
    const { forbiddenMethods } = await readBranchRules(this.api, baseRefName);
    const isOffered = {
      merge: repository.mergeCommitAllowed && !baseRef?.refUpdateRule?.requiresLinearHistory,
      squash: repository.squashMergeAllowed,
      rebase: repository.rebaseMergeAllowed,
    };
    const allowed = MERGE_METHODS.filter((method) => isOffered[method] && !forbiddenMethods.includes(method));
    return allowed.find((method) => method === preferred) ?? allowed[0];
  }

  private async read(number: number, signal: AbortSignal | undefined): Promise<MergeState> {
    const { pull } = (await this.graphql.query(MERGE_STATE, { number }, signal)).data.repository;
    if (!pull) throw new ItemGone(`There is no pull request ${number}.`);
    return pull;
  }
}
