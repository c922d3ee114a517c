import { Injectable } from '@nestjs/common';
import { findingsFrom, isCanceling, RunLifecycle, Runs, type Ending, type Findings, type Run } from '#domain/runs';
import { Database } from '#platform/database';
import { PARALLAX } from '#platform/events';
import { Queues } from '#platform/queue';
import { DEFAULT_FIX_ATTEMPTS, faultsIn, filesAfterFix, hasChecks } from '#rules';
import { looksLikeTest } from './claim-lookup.js';
import { FollowUps, type FollowUpProgress, type FollowUpResult } from './follow-ups.js';
import type { Inspection } from './inspector.js';
import { reviewCheckOf } from './prompts.js';
import type { Waiting } from './pull-checks.js';
import { Verifications, type Verification } from './verifications.js';

const [LEAST_WAIT_MS, LONGEST_WAIT_MS] = [500, 30_000];

/** The work as it stands after its latest attempt. */
interface Work {
  findings: Findings;
  output: string | null;
}

/**
 * Decides what follows from a run's findings: a fix, a review or its end. It acts under the run's lock and waits for
 * one follow-up at a time, so a review and a fix never race.
 */
@Injectable()
export class Judge {
  constructor(
    private readonly db: Database,
    private readonly queues: Queues,
    private readonly runs: Runs,
    private readonly lifecycle: RunLifecycle,
    private readonly verifications: Verifications,
    private readonly followUps: FollowUps,
  ) {}

  advance(orgId: string, runId: string, inspection?: Inspection): Promise<void> {
    return this.whileJudging(orgId, runId, async (run, verification) => {
      if (!inspection || verification.requestId) return;
      if ('findings' in inspection) return this.decide(run, { findings: inspection.findings, output: run.output });
      const waitMs = Math.min(LEAST_WAIT_MS + verification.waitedMs / 4, LONGEST_WAIT_MS);
      await this.verifications.postpone(runId, waitMs, !!inspection.isForChecks);
      const { pullRequest, waitingFor: reason } = inspection;
      // The pull request is stored now, so that a merge during the wait is recognised as the run's own work.
      if (pullRequest && pullRequest.url !== run.findings!.pullRequest?.url)
        await this.lifecycle.noteFindings(run, {
          findings: { ...run.findings!, pullRequest },
          output: run.output,
          reason,
        });
      await this.lifecycle.advance(run, { status: 'running', reason });
      this.queues.wake('verify', runId, waitMs + 1);
    });
  }

  /** Takes in how far the follow-up of that request has come. With `waiting`, its result is left for a later call. */
  noteFollowUp(
    { orgId, runId, requestId }: Verification,
    progress: FollowUpProgress,
    waiting?: Waiting,
  ): Promise<void> {
    return this.whileJudging(orgId, runId, async (run, verification) => {
      if (verification.requestId !== requestId) return;
      if (waiting) await this.lifecycle.advance(run, { status: 'running', reason: waiting.waitingFor });
      else await (progress.result ? this.takeFollowUp(run, progress.result) : this.linkFollowUp(run, progress.runId));
    });
  }

  private whileJudging(orgId: string, runId: string, act: (run: Run, verification: Verification) => Promise<void>) {
    return this.db.transaction(async () => {
      const run = await this.runs.lock(orgId, runId);
      const verification = await this.verifications.find(runId);
      if (!verification) return;
      return run.endedAt || isCanceling(run) ? this.stop(run, verification) : act(run, verification);
    });
  }

  /** The item stays in flight until a follow-up that has begun has really stopped. */
  private async stop(run: Run, { requestId }: Verification): Promise<void> {
    if (requestId) await this.followUps.withdraw(run.orgId, requestId);
    if (run.endedAt) return this.verifications.remove(run.id);
    if (!requestId || (await this.followUps.progressOf(run.orgId, requestId)).result)
      await this.end(run, { findings: run.findings!, output: run.output }, { status: 'canceled' });
  }

  /** Stores the follow-up's run id, so that the receipt links to it while it runs. */
  private async linkFollowUp(run: Run, runId: string | null): Promise<void> {
    const { followUps } = run.findings!;
    const asked = followUps.at(-1)!;
    if (runId === asked.runId) return;
    const findings = { ...run.findings!, followUps: followUps.with(-1, { ...asked, runId }) };
    await this.lifecycle.noteFindings(run, { findings, output: run.output, reason: run.statusReason ?? '' });
  }

  private async takeFollowUp(run: Run, { run: follower, droppedFor }: FollowUpResult): Promise<void> {
    const earlier = run.findings!;
    const asked = earlier.followUps.at(-1)!;
    const followUps = earlier.followUps.with(-1, { ...asked, runId: follower?.id ?? null, usage: follower?.usage });
    const unchanged = { findings: { ...earlier, followUps }, output: run.output };
    if (!follower || follower.status === 'canceled') {
      const error = `Its ${asked.kind} was ${follower ? 'canceled' : `dropped: ${droppedFor}`}.`;
      return this.end(run, unchanged, { status: 'canceled', error });
    }
    if (asked.kind === 'review') {
      const checks = [...earlier.checks, reviewCheckOf(follower)];
      return this.decide(run, { ...unchanged, findings: { ...unchanged.findings, checks } });
    }
    // A fix is judged as a run of its own. One without a verdict failed before it was judged.
    if (follower.status === 'failed' && !follower.verdict) {
      const error = [...faultsIn(earlier), `The fix, ${follower.id}, failed: ${follower.error}`].join('\n');
      return this.end(run, unchanged, { status: 'failed', error, verdict: 'failed' });
    }
    const latest = follower.findings ?? findingsFrom(undefined);
    const fixed = { ...latest, ...filesAfterFix(earlier, latest), followUps };
    const work = { findings: fixed, output: follower.output };
    const { question } = follower;
    return question ? this.end(run, work, { status: 'completed', question }) : this.decide(run, work);
  }

  private async decide(run: Run, work: Work): Promise<void> {
    const { terms = {} } = run.execution;
    const { checks, gates, claims, followUps } = work.findings;
    const faults = faultsIn(work.findings);
    if (faults.length) {
      const fixes = followUps.filter(({ kind }) => kind === 'fix').length;
      const isMendable = !run.stuckReason && isWorthAFix(work.findings);
      if (isMendable && fixes < (terms.fixAttempts ?? DEFAULT_FIX_ATTEMPTS)) return this.ask(run, work, 'fix');
      const tried = fixes ? [`It was sent back ${fixes === 1 ? 'once' : `${fixes} times`}.`] : [];
      return this.end(run, work, { status: 'failed', error: [...faults, ...tried].join('\n'), verdict: 'failed' });
    }
    if (terms.reviewer && !checks.some(({ name }) => name === 'review')) {
      if (await this.followUps.isKnown(run.orgId, terms.reviewer)) return this.ask(run, work, 'review');
      const error = `No runner offers its reviewer, "${terms.reviewer}".`;
      return this.end(run, work, { status: 'failed', error, verdict: 'failed' });
    }
    const hasEvidence = checks.length + gates.length > 0 || claims.some(({ verdict }) => verdict === 'confirmed');
    // A fix hands its findings to the run that it follows, whose reviewer may yet give the evidence.
    const lacksCause = hasChecks(terms) && !hasEvidence && !run.trigger.followUp;
    const unchecked = work.findings.unchecked ?? (lacksCause ? [whyNoEvidence(run, work)] : undefined);
    const isVerified = hasChecks(terms) && hasEvidence && !unchecked;
    const judged = { ...work, findings: { ...work.findings, unchecked } };
    return this.end(run, judged, { status: 'completed', verdict: isVerified ? 'verified' : undefined });
  }

  private async ask(run: Run, work: Work, kind: 'fix' | 'review'): Promise<void> {
    const { requestId, followUp } = await this.followUps.ask({ ...run, ...work }, kind);
    await this.verifications.waitFor(run.id, requestId);
    const findings = { ...work.findings, followUps: [...work.findings.followUps, followUp] };
    const reason =
      kind === 'fix'
        ? `Sent back to ${followUp.agentProfile}. ${followUp.reason}`
        : `Waiting for the review by ${followUp.agentProfile}.`;
    await this.lifecycle.noteFindings(run, { findings, output: work.output, reason });
  }

  private async end(run: Run, { findings, output }: Work, ending: Ending): Promise<void> {
    await this.verifications.remove(run.id);
    const kept = { findings, output: output ?? undefined, usage: run.usage ?? undefined };
    await this.lifecycle.end(run, { ...kept, ...ending }, ending.status === 'canceled' ? PARALLAX : run.agentProfile);
  }
}

/** Says why checks that found no fault found nothing in favour of the work either. */
function whyNoEvidence({ agentProfile, execution }: Run, { findings }: Work): string {
  if (findings.lane || !execution.terms?.verify?.includes('auto'))
    return 'The answer claims nothing that could be confirmed.';
  return `${agentProfile} worked in no repository, and no watched project has a pull request of its work, so "auto" had nothing to check. Give the agent a repository, or ask for a reviewer.`;
}

/** Whether the agent can mend every failed check, and some fault is its own and not the base's. */
function isWorthAFix({ checks, gates, claims }: Pick<Findings, 'checks' | 'gates' | 'claims'>): boolean {
  if (checks.some(({ passed, isFinal }) => !passed && isFinal)) return false;
  // "The tests pass" is then refuted by that gate, which no fix would change.
  const doTestsFailOnBase = gates.some((gate) => gate.failsOnBase && looksLikeTest(gate));
  const own = {
    checks,
    gates: gates.filter(({ failsOnBase }) => !failsOnBase),
    claims: claims.filter(({ kind }) => kind !== 'tests' || !doTestsFailOnBase),
  };
  return faultsIn(own).length > 0;
}
