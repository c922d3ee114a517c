import { Injectable } from '@nestjs/common';
import { Agents } from '#domain/fleet';
import { Items, Projects, ProjectTrackers, watchedRepositories } from '#domain/projects';
import { isCanceling, Runs, type Findings, type Run } from '#domain/runs';
import {
  checksFor,
  citationsIn,
  closestTo,
  faultsIn,
  hasCertainName,
  hasChecks,
  includesName,
  isCloneOf,
  type Check,
} from '#rules';
import { TrackerError } from '#sources/port';
import { judgeTestClaim, lookUp, type FoundPull, type CandidateRepository } from './claim-lookup.js';
import { judgeChecks, type WaitBudget, type Waiting } from './pull-checks.js';
import { isPushed, PullWriter, type PullHost, type PushedWork } from './pull-text/pull-writer.js';
import { UnseenCloses } from './unseen-closes.js';
import type { Verification } from './verifications.js';

/** Allows for a difference between our clock and the tracker's. */
const CLOCK_SLACK_MS = 60_000;

/** A review's findings are not worth holding a run for longer than this while the tracker is down. */
const WAIT_TO_SHOW_REVIEW_MS = 300_000;

export type Inspection = { findings: Findings } | Waiting;

const final = (name: string, detail: string): Check => ({ name, passed: false, isFinal: true, detail });

function leaveUnchecked(findings: Findings, why: string): undefined {
  findings.unchecked = [...new Set([...(findings.unchecked ?? []), why])];
}

/** Adds what the tracker says to what the runner saw. It uses the network, so it runs outside any transaction. */
@Injectable()
export class Inspector {
  constructor(
    private readonly agents: Agents,
    private readonly projects: Projects,
    private readonly items: Items,
    private readonly trackers: ProjectTrackers,
    private readonly runs: Runs,
    private readonly closes: UnseenCloses,
    private readonly writer: PullWriter,
  ) {}

  /** It waits for the tracker and for CI as long as the run itself might have taken. */
  async inspect(run: Run, { waitedMs, checksWaitedMs }: Verification): Promise<Inspection> {
    const budget = { waitedMs: checksWaitedMs, limitMs: run.execution.timeoutSeconds * 1000 };
    if (run.projectId && waitedMs < budget.limitMs && (await this.projects.isAway(run.orgId, run.projectId)))
      return { waitingFor: `Waiting for the project "${run.projectId}" to be put back, to check the work.` };
    const findings = structuredClone(run.findings!);
    try {
      return (await this.waitForClose(run)) ?? (await this.checkOnTracker(findings, run, budget)) ?? { findings };
    } catch (error) {
      if (!(error instanceof TrackerError)) throw error;
      if (error.kind !== 'permanent' && waitedMs < budget.limitMs)
        return {
          waitingFor: `Waiting for the tracker, to check the work. ${error.message}`,
          pullRequest: findings.pullRequest,
        };
      const { verify = [] } = run.execution.terms ?? {};
      const detail = `The work could not be checked. ${error.message}`;
      // A refused token says nothing against the work, unless a pull request was asked for by name.
      const owesPull = checksFor(verify, true).pullRequest || (opensPull(run) && !findings.pullRequest);
      if (error.kind === 'permanent' && !owesPull) leaveUnchecked(findings, detail);
      else findings.checks.push(final('tracker', detail));
      return { findings };
    }
  }

  /** Adds a review that has ended to the description of the run's pull request. */
  async showReview(run: Run, review: Run): Promise<Waiting | undefined> {
    const findings = run.findings!;
    if (review.trigger.followUp !== 'review' || !isPushed(findings)) return undefined;
    const candidates = await this.candidatesOf(run, findings);
    const host = hostAmong(candidates);
    const number = host && (await this.pullOfBranch(run, findings, candidates, findings.pullRequest));
    try {
      if (number) await this.writer.addReview(run, findings, host, number, review);
    } catch (error) {
      if (!(error instanceof TrackerError)) throw error;
      if (Date.now() - review.endedAt!.getTime() < WAIT_TO_SHOW_REVIEW_MS)
        return { waitingFor: `Waiting for the tracker, to add the review to the pull request. ${error.message}` };
    }
    return undefined;
  }

  private async describePush(run: Run, findings: Findings, candidates: CandidateRepository[], pull?: FoundPull) {
    const host = hostAmong(candidates);
    if (!host || !isPushed(findings)) return;
    const number = await this.pullOfBranch(run, findings, candidates, pull);
    if (number) await this.writer.addWork(run, findings, host, number);
  }

  /** The number of the pull request that the run pushed to. `found` may be just one that its answer cites. */
  private async pullOfBranch(
    run: Run,
    findings: PushedWork,
    candidates: CandidateRepository[],
    found: { number: number } | null | undefined,
  ): Promise<number | undefined> {
    if (isPushedToOwnPull(run, findings, candidates)) return run.execution.lane?.pull;
    return found && opensPull(run) ? found.number : this.writer.earlierPullOf(run, findings);
  }

  /** Keeps a pull request, a fix, a review and the outcome from following a close that no poll has seen yet. */
  private async waitForClose(run: Run): Promise<Waiting | undefined> {
    const waitingFor = await this.closes.reasonToWait(run).catch((error: unknown) => {
      // Only a pull request cannot be taken back, so nothing else waits for a tracker that is down.
      const canWait = opensPull(run);
      if (!(error instanceof TrackerError) || (canWait && error.kind !== 'permanent')) throw error;
    });
    // Read again, since the close may have been taken in meanwhile.
    if (isCanceling(await this.runs.get(run.orgId, run.id))) return { waitingFor: 'It is being stopped.' };
    return waitingFor ? { waitingFor } : undefined;
  }

  private async checkOnTracker(findings: Findings, run: Run, budget: WaitBudget): Promise<Waiting | undefined> {
    const { terms = {} } = run.execution;
    const { verify = [] } = terms;
    const leavesChecks = terms.isFollowed && !findings.lane;
    const wanted = checksFor(leavesChecks ? verify.filter((name) => name !== 'auto') : verify, !!findings.lane);
    const candidates = await this.candidatesOf(run, findings);
    const citations = hasChecks(terms) ? citationsIn(run.output ?? '') : [];
    if (wanted.needsLane && !findings.lane)
      findings.checks.push(
        final('lane', `${run.agentProfile} works in no lane, so there is no diff or gate to check.`),
      );

    const cited: FoundPull[] = [];
    for (const citation of citations) {
      if (citation.kind === 'tests' || findings.claims.some(({ text }) => text === citation.text)) continue;
      const { claim, pull, wasRefused } = await lookUp(citation, candidates);
      findings.claims.push(claim);
      if (wasRefused) leaveUnchecked(findings, `A cited commit cannot be looked up. ${claim.detail}`);
      if (pull) cited.push(pull);
    }

    // Under `auto`, a repository that we cannot reach leaves the run unverified.
    const isNamed = checksFor(verify, true);
    const looksForPull =
      isNamed.pullRequest || opensPull(run) || (wanted.pullRequest && candidates.some(({ code }) => code));
    let pull: FoundPull | undefined;
    if (opensPull(run) && !isPushedToOwnPull(run, findings, candidates))
      pull = await this.open(findings, run, candidates);
    else if (looksForPull && !cited.length && (await haveNoPullRequests(candidates))) {
      const detail = 'The repository has pull requests turned off.';
      if (isNamed.pullRequest) findings.checks.push(final('pull-request', detail));
      else leaveUnchecked(findings, detail);
    } else if (looksForPull) pull = await this.pullOf(findings, run, candidates, cited);

    // A run that has its pull request stored is only waiting for checks, and was described at an earlier inspection.
    if (!findings.pullRequest) await this.describePush(run, findings, candidates, pull);

    let remote: Check | undefined;
    if (pull) {
      const { number, url, headSha, code } = pull;
      findings.pullRequest = { number, url, headSha };
      if (wanted.pullRequest) findings.checks.push({ name: 'pull-request', passed: true, detail: `${url} exists.` });
      if (wanted.pullRequestChecks) {
        const judged = judgeChecks(await code.checksOn(pull), pull, budget, isNamed.pullRequestChecks);
        if ('waitingFor' in judged) return { ...judged, pullRequest: findings.pullRequest };
        if ('unchecked' in judged) leaveUnchecked(findings, judged.unchecked);
        else findings.checks.push((remote = judged));
      }
    }
    for (const { kind, text } of citations)
      if (kind === 'tests') findings.claims.push(judgeTestClaim(text, findings, remote));
    return undefined;
  }

  /** The run's own repository. A run that has none may have worked in any that the organization watches. */
  private async candidatesOf(
    { orgId, projectId, itemId, execution }: Run,
    { lane }: Findings,
  ): Promise<CandidateRepository[]> {
    const ordered = execution.lane?.source;
    // The item has the repository's present name, which may have changed since the run began.
    const source = lane
      ? lane.source
      : (ordered && itemId && (await this.items.get(itemId)).snapshot.repository) || ordered;
    if (lane && !source) return [];
    const watched = watchedRepositories(await this.projects.list(orgId), projectId).map((repository) => ({
      ...repository,
      code: async () => (await this.trackers.connect(repository.project)).tracker.code!,
    }));
    if (!source) return watched;
    const clone = lane ?? { source };
    const byName = closestTo(
      clone,
      watched.filter(({ slug }) => isCloneOf(clone, slug)),
    );
    const byFormerName = closestTo(
      clone,
      watched.filter(({ formerSlugs }) => formerSlugs.some((slug) => isCloneOf(clone, slug))),
    );
    const fitting = byName.length ? byName : byFormerName;
    if (!fitting.length) return hasCertainName(clone) ? [{ slug: source }] : [];
    // Where several hosts have a repository of that name and nothing tells them apart, a cited URL has to.
    return lane || fitting[0]!.project.id === projectId ? [fitting[0]!] : fitting;
  }

  /** The pull request that is the run's own work. */
  private async pullOf(findings: Findings, run: Run, candidates: CandidateRepository[], cited: FoundPull[]) {
    if (!candidates.some(({ code }) => code)) return void findings.checks.push(unwatched(candidates));
    const fail = (detail: string) => void findings.checks.push({ name: 'pull-request', passed: false, detail });
    const named = async (text: string | undefined) => {
      const [citation] = citationsIn(text ?? '');
      return citation?.kind === 'pull_request' ? (await lookUp(citation, candidates)).pull : undefined;
    };
    const { pullRequest, pullHead, lane } = run.execution;
    if (lane?.pull) {
      const own = await named(`PR #${lane.pull}`);
      // The pull request's own head lags behind a push.
      if (own && isPushedToOwnPull(run, findings, candidates)) return { ...own, headSha: findings.lane!.commit };
      return own && own.headSha !== pullHead ? own : fail(`Nothing was pushed to the pull request #${lane.pull}.`);
    }

    const since = run.createdAt.getTime() - CLOCK_SLACK_MS;
    const itsWork: FoundPull[] = [];
    for (const one of cited.filter(({ state, updatedAt }) => state !== 'closed' && updatedAt.getTime() >= since)) {
      const logins = await this.agents.loginsOf(run, one.project!);
      if (!logins.length || includesName(logins, one.author)) itsWork.push(one);
    }
    const pull = itsWork.at(-1) ?? (await named(pullRequest));
    if (pull && pull.state !== 'closed') return pull;
    const what = cited.length
      ? "only pull requests that are closed, someone else's or unchanged by the run,"
      : 'no pull request';
    return fail(
      `The answer names ${what} in ${candidates.map(({ slug }) => slug).join(' or ')}. Open one, and give its URL.`,
    );
  }

  private async open(findings: Findings, run: Run, candidates: CandidateRepository[]): Promise<FoundPull | undefined> {
    if (faultsIn(findings).length) return undefined;
    const refuse = (why: string) =>
      void findings.checks.push(final('pull-request', `No pull request was opened: ${why}.`));
    if (!isPushed(findings)) return refuse('nothing was pushed');
    const { lane } = findings;
    // In both cases routes would trust the new pull request as a person's, and the first could repeat for ever.
    if (run.execution.lane?.pull) return refuse('the run is itself on a pull request');
    if (run.trigger.byStranger) return refuse('a stranger started the run');
    const code = await candidates[0]?.code?.();
    const host = hostAmong(candidates);
    if (!code || !host) return void findings.checks.push(unwatched(candidates));

    // The pull request from an earlier inspection may have been merged since, and must not be opened again.
    const known = findings.pullRequest && (await code.pullRequest(findings.pullRequest.number));
    if (known?.state === 'closed') return refuse(`somebody closed ${known.url}, which this run had opened`);
    if (known) return { ...known, headSha: lane.commit, code };

    const pull = await this.writer.open(run, findings, host, code);
    // The pull request's own head lags behind a push.
    return { ...pull, headSha: lane.commit, code };
  }
}

/** With `lane.optional`, an agent that worked in no lane opens its pull request itself. */
function opensPull({ execution, findings }: Run): boolean {
  const { pullRequest, optional } = execution.terms?.lane ?? {};
  return !!pullRequest && (!optional || !!findings?.lane);
}

const hostAmong = ([candidate]: CandidateRepository[]): PullHost | undefined =>
  candidate?.project && { project: candidate.project, slug: candidate.slug };

/** Whether the run is on a pull request, and the runner has pushed to that pull request's branch. */
function isPushedToOwnPull({ execution }: Run, { lane }: Findings, [candidate]: CandidateRepository[]): boolean {
  const { pullBranches, source = '' } = execution.lane ?? {};
  const isItsRepository = !!candidate && includesName([candidate.slug, ...(candidate.formerSlugs ?? [])], source);
  return !!lane?.isPushed && lane.branch === pullBranches?.head && isItsRepository;
}

async function haveNoPullRequests(candidates: CandidateRepository[]): Promise<boolean> {
  for (const { code } of candidates) if (!code || (await (await code()).hasPullRequests())) return false;
  return candidates.length > 0;
}

const unwatched = ([candidate]: CandidateRepository[]) =>
  final(
    'pull-request',
    `No project watches ${candidate?.slug ?? "the run's repository"}, so its pull requests are out of reach.`,
  );
