import { cleanText } from '#rules';
import { readAtOneHead, type PullCommit, type PullSnapshot } from '#sources/port';
import type { GiteaApi } from '../gitea-api.js';
import { isFromFork, namesOf, readPull, toPullRequest } from '../gitea-items.js';
import { pendingRequests, readReviews, submittedReviews } from '../gitea-reviews.js';
import type { Commit, Pull } from '../gitea-shapes.js';
import { readChecks } from '../gitea-statuses.js';
import { DRAFT_PREFIX, loginOf, pushesIn, readTimeline, type Push } from '../gitea-timeline.js';
import { matchesPattern, readBehindBy, readBranchRules } from './branches.js';
import type { Feedback } from './feedback.js';
import { MOST_FILES, readFiles } from './files.js';
import type { Summaries } from './summaries.js';
import { readThreads } from './threads.js';

const MOST_COMMITS = 250;

/** Gitea records no pusher for the commits that a pull request was opened with, and credits whoever opened it. */
async function readCommits(api: GiteaApi, { number }: Pull, pushes: readonly Push[]): Promise<PullCommit[]> {
  const path = `${api.repo}/pulls/${number}/commits?files=false&verification=false`;
  return (await api.all<Commit>(path, { most: MOST_COMMITS })).reverse().map(({ sha, parents, commit, author }) => ({
    sha,
    parents: parents?.map((parent) => parent.sha) ?? [],
    message: cleanText(commit.message),
    claimedAuthor: loginOf(author) || null,
    pushedBy: pushes.find(({ commits }) => commits.includes(sha))?.by ?? null,
  }));
}

export const readSnapshot = (api: GiteaApi, summaries: Summaries, feedback: Feedback, number: number) =>
  readAtOneHead(number, async (): Promise<PullSnapshot | null | 'moved'> => {
    const { clock, owner } = await api.locate();
    // What the fingerprint is made of is read first, so that whatever changes afterwards changes the next one.
    const pull = await readPull(api, number);
    if (!pull) return null;
    const { head, base, headTip } = pull;
    const checks = await readChecks(api, head.sha);
    const allReviews = await readReviews(api, number);
    const timeline = await readTimeline(api, number);
    const reviews = submittedReviews(allReviews, timeline);
    const threads = await readThreads(api, number, reviews);

    const isFork = isFromFork(pull);
    const commits = await readCommits(api, pull, isFork ? [] : pushesIn(timeline));
    const files = await readFiles(api, number);
    if ((await readPull(api, number))?.head.sha !== head.sha) return 'moved';

    const rules = await readBranchRules(api, base.label);
    const approvals = reviews.filter(
      ({ state, official, dismissed, stale }) =>
        state === 'APPROVED' && official && !dismissed && !(stale && rules.ignoresStaleApprovals),
    );
    return {
      ...toPullRequest(pull),
      ...(await summaries.of(pull, clock, checks, threads)),
      title: cleanText(pull.title.replace(DRAFT_PREFIX, '')),
      labels: namesOf(pull.labels),
      isDraft: pull.draft,
      baseBranch: base.label,
      headBranch: head.label,
      headTip,
      isFork,
      mayPush: !!headTip && (!isFork || pull.allow_maintainer_edit),
      behindBy: pull.state === 'open' && base.sha ? await readBehindBy(api, base.sha, head.sha) : 0,
      commits,
      files,
      isTruncated: commits.length >= MOST_COMMITS || files.length >= MOST_FILES,
      checks,
      requiredChecks: rules.requiredChecks.flatMap((pattern) => {
        const matching = checks.checks.filter(({ name }) => matchesPattern(name, pattern));
        return matching.length ? matching.map(({ name }) => name) : pattern;
      }),
      missingChecks: rules.requiredChecks.filter(
        (pattern) => !checks.checks.some(({ name }) => matchesPattern(name, pattern)),
      ),
      ...(await feedback.read(pull, reviews, threads)),
      requestedReviewers: pendingRequests(allReviews, timeline).flatMap(({ user, team }) =>
        team ? `${owner.login}/${team.name}` : (user?.login ?? []),
      ),
      lacksApprovals: approvals.length < rules.approvals,
      mustBeUpToDate: rules.mustBeUpToDate,
      mergeQueue: null,
      merge: pull.merged
        ? { sha: pull.merge_commit_sha, by: loginOf(pull.merged_by) || null, at: new Date(pull.merged_at!) }
        : null,
    };
  });
