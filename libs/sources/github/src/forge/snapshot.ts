import { cleanText } from '#rules';
import { readAtOneHead, type CommitChecks, type PullCommit, type PullSnapshot } from '#sources/port';
import { CONDITIONAL, type GithubApi } from '../github-api.js';
import { readEveryCheck, type EveryCheck } from '../github-ci.js';
import { loginOf, type GithubGraphql } from '../github-graphql.js';
import type { Schemas } from '../github-items.js';
import { SNAPSHOT } from '../github-operations.js';
import type * as Shape from '../github-shapes.js';
import { readBehindBy, readBranchRules } from './branches.js';
import { readCommits, readFiles } from './changes.js';
import { Feedback } from './feedback.js';
import { tipOf, toSummary } from './summaries.js';

const STATES = { OPEN: 'open', CLOSED: 'closed', MERGED: 'merged' } as const;

export const readSnapshot = (api: GithubApi, graphql: GithubGraphql, number: number) =>
  readAtOneHead(number, () => readOnce(api, graphql, number));

async function readOnce(
  api: GithubApi,
  graphql: GithubGraphql,
  number: number,
): Promise<PullSnapshot | null | 'moved'> {
  // The fingerprint is taken first, so that whatever changes during the other reads changes the next one.
  const { data, clock, withoutRollup } = await graphql.query(SNAPSHOT, { number });
  const { pull } = data.repository;
  if (!pull) return null;
  const { headRefOid: headSha, baseRefName: baseBranch, statusCheckRollup: rollup } = pull;

  const { data: rest } = await api.get<Schemas['pull-request']>(`${api.repo}/pulls/${number}`, CONDITIONAL);
  // A fork that was deleted is null.
  const isFork = (rest.head.repo as typeof rest.head.repo | null)?.id !== rest.base.repo.id;
  const files = await readFiles(api, number);
  const commits = await readCommits(api, number, isFork ? null : rest.head.ref);
  if (rest.head.sha !== headSha || (commits.length >= rest.commits && !endsWith(commits, headSha))) return 'moved';

  const report = await readEveryCheck(api, headSha);
  const rules = await readBranchRules(api, baseBranch);
  const lacksRollup = withoutRollup.has('pull');
  const summary = toSummary(pull, clock, lacksRollup || waitsUnseen(report, rollup) ? report.checks : undefined);
  const headTip = tipOf(pull.headRef);
  const [removal] = pull.removals.nodes;
  return {
    ...summary,
    number,
    url: rest.html_url,
    author: rest.user.login,
    state: STATES[pull.state],
    updatedAt: new Date(pull.updatedAt),
    title: cleanText(rest.title),
    body: cleanText(rest.body ?? ''),
    labels: rest.labels.map(({ name }) => cleanText(name)),
    isDraft: pull.isDraft,
    baseBranch,
    headBranch: rest.head.ref,
    headSha,
    headTip,
    isFork,
    mayPush: !!headTip && (!isFork || rest.maintainer_can_modify),
    behindBy: pull.state === 'OPEN' && summary.baseSha ? await readBehindBy(api, summary.baseSha, headSha) : 0,
    commits,
    files,
    isTruncated: commits.length < rest.commits || files.length < rest.changed_files,
    checks: {
      checks: report.checks,
      unreadable: report.unreadable,
      others: lacksRollup && report.isActionsOnly ? 'unknown' : hiddenChecks(report, rollup),
    },
    requiredChecks: rules.requiredChecks,
    missingChecks: missingChecks(rules.requiredChecks, report, rollup),
    ...(await new Feedback(api, graphql).read(number, pull)),
    requestedReviewers: [
      ...(rest.requested_reviewers ?? []).map(({ login }) => login),
      ...(rest.requested_teams ?? []).map(({ slug }) => `${rest.base.repo.owner.login}/${slug}`),
    ],
    lacksApprovals: pull.reviewDecision === 'REVIEW_REQUIRED' || pull.reviewDecision === 'CHANGES_REQUESTED',
    mustBeUpToDate: rules.mustBeUpToDate || pull.mergeStateStatus === 'BEHIND',
    mergeQueue: pull.isMergeQueueEnabled
      ? {
          isQueued: pull.isInMergeQueue,
          // GitHub also records a removal when the queue merges the pull request.
          lastRemoval:
            removal && !pull.mergedAt
              ? { reason: cleanText(removal.reason ?? ''), at: new Date(removal.createdAt) }
              : null,
        }
      : null,
    merge: pull.mergedAt
      ? { sha: pull.mergeCommit?.oid ?? null, by: pull.mergedBy && loginOf(pull.mergedBy), at: new Date(pull.mergedAt) }
      : null,
  };
}

const UNDER_WAY = ['EXPECTED', 'IN_PROGRESS', 'PENDING', 'QUEUED', 'WAITING'];

/**
 * A workflow can still be running when every check in the rollup has ended, and its end would change no fingerprint.
 * Such a snapshot gets a fingerprint that no summary has, so the pull request is read again.
 */
function waitsUnseen({ checks }: EveryCheck, rollup: Shape.Rollup | null): boolean {
  const { checkRunCountsByState: runs, statusContextCountsByState: statuses } = rollup?.contexts ?? {};
  const isShown = [...(runs ?? []), ...(statuses ?? [])].some(({ state, count }) => count && UNDER_WAY.includes(state));
  return !isShown && checks.some(({ status, isCancelled }) => status === 'pending' && !isCancelled);
}

/** The list is empty when the base already contains the head. */
const endsWith = (commits: PullCommit[], head: string) =>
  !commits.length ||
  (commits.some(({ sha }) => sha === head) && !commits.some(({ parents }) => parents.includes(head)));

/** The rollup counts the check runs that a fine-grained token cannot read. It may also count a superseded run. */
function hiddenChecks(report: EveryCheck, rollup: Shape.Rollup | null): CommitChecks['others'] {
  if (!report.isActionsOnly) return undefined;
  if (!rollup || rollup.state === 'SUCCESS') return 'passing';
  const isExplained = report.hasSupersededRuns || report.checks.some(({ status }) => status !== 'passed');
  return isExplained ? 'unknown' : 'not-passing';
}

/** A required check that the token cannot read would be missing for ever, so enough hidden passes stand in for it. */
function missingChecks(required: string[], { checks, isActionsOnly }: EveryCheck, rollup: Shape.Rollup | null) {
  const unseen = required.filter((name) => !checks.some((check) => check.name === name));
  const hiddenPasses = isActionsOnly && rollup?.state === 'SUCCESS' ? rollup.contexts.totalCount - checks.length : 0;
  return hiddenPasses >= unseen.length ? [] : unseen;
}
