import type { INestApplicationContext } from '@nestjs/common';
import { DecisionLogger, MetricsRecorder } from '#admin/operations';
import { Runners } from '#domain/fleet';
import { Items, Projects, Sources } from '#domain/projects';
import { RunControls, RunLifecycle } from '#domain/runs';
import { BeadClaims, BeadWatch, Tasks } from '#features/beads';
import { CardRounds, IntegrationResults } from '#features/board';
import { Answers } from '#features/channels';
import { DeliveryPlanner } from '#features/notifications';
import { Adoption, Watches } from '#features/pull-requests';
import { Questions } from '#features/questions';
import { VerifyStep } from '#features/verification';
import { EventTriggers, ParentRuns } from '#features/workflows';
import { AgentLockStep, LimitWaits, Requests, Rests } from '#pipeline/agent-lock';
import { AgentAccounts, RunEndReads, PollSchedules, Webhooks } from '#pipeline/collectors';
import { Effects, Settlement, writesAtEnd, writesAtStart } from '#pipeline/outcomes';
import { AfterSave, Retries, RouteAdmission, Router } from '#pipeline/routing';
import { Publisher } from '#platform/events';

/**
 * Every hook's subscribers, in the order in which they run. They all run in the transaction of whatever has happened,
 * and what they wake runs after its commit. A subscriber does nothing for a run or an item that is not its concern.
 */
export function subscribeToHooks(app: INestApplicationContext): void {
  const adoption = app.get(Adoption);
  const afterSave = app.get(AfterSave);
  const agentAccounts = app.get(AgentAccounts);
  const planner = app.get(DeliveryPlanner);
  const answers = app.get(Answers);
  const beadClaims = app.get(BeadClaims);
  const beadWatch = app.get(BeadWatch);
  const cardRounds = app.get(CardRounds);
  const runEndReads = app.get(RunEndReads);
  const controls = app.get(RunControls);
  const decisionLogger = app.get(DecisionLogger);
  const effects = app.get(Effects);
  const eventTriggers = app.get(EventTriggers);
  const integrationResults = app.get(IntegrationResults);
  const items = app.get(Items);
  const lifecycle = app.get(RunLifecycle);
  const limitWaits = app.get(LimitWaits);
  const lines = app.get(AgentLockStep);
  const metrics = app.get(MetricsRecorder);
  const parentRuns = app.get(ParentRuns);
  const pollSchedules = app.get(PollSchedules);
  const projects = app.get(Projects);
  const publisher = app.get(Publisher);
  const questions = app.get(Questions);
  const requests = app.get(Requests);
  const rests = app.get(Rests);
  const retries = app.get(Retries);
  const routeAdmission = app.get(RouteAdmission);
  const router = app.get(Router);
  const runners = app.get(Runners);
  const settlement = app.get(Settlement);
  const sources = app.get(Sources);
  const tasks = app.get(Tasks);
  const verification = app.get(VerifyStep);
  const watches = app.get(Watches);
  const webhooks = app.get(Webhooks);

  // A request has had its turn, and has become a run.
  lifecycle.created.setSubscribers(
    // This comes before the workflow begins, since it withholds a run on a bead and sets the reason that the run shows.
    async (run) => effects.plan(run, await beadClaims.withClaim(run, writesAtStart(run))),
    (run) => verification.wakeJudgedRun(run),
    (run) => parentRuns.beginWorkflow(run),
    (run) => metrics.countStart(run),
    // This comes last, since it ends the run.
    (run) => adoption.endHandOver(run),
  );

  // The agent is done and free, but the run goes on until its work has been checked.
  lifecycle.handedOver.setSubscribers(
    ({ orgId, agentProfile }) => lines.wakeWaitersFor(orgId, { agentProfile }),
    (run) => runEndReads.ask(run),
    (run) => verification.begin(run),
  );

  // A run has completed, failed or been canceled. Its `run.*` event is already in the log.
  lifecycle.ended.setSubscribers(
    // A run that was handed over had its item read then.
    (run) => (run.handedOverAt ? undefined : runEndReads.ask(run)),
    // Its comment, labels, state and marker are planned. The item stays in flight until they have landed.
    async (run) => effects.plan(run, await beadClaims.withRelease(run, writesAtEnd(run))),
    (run) => questions.open(run),
    // A rest commits with the run's end, so the line never sees the agent free but not yet resting.
    (run) => rests.countResult(run),
    ({ orgId, agentProfile, itemKey }) => lines.wakeWaitersFor(orgId, { agentProfile, itemKey }),
    (run) => cardRounds.finish(run),
    (run) => integrationResults.record(run),
    (run) => answers.post(run),
    (run) => adoption.afterRun(run),
    (run) => verification.wakeJudgedRun(run),
    (run) => parentRuns.wakeWorkflow(run),
    (run) => metrics.countEnd(run),
  );

  lifecycle.limitMet.setSubscribers(({ run, limit }) => limitWaits.begin(run, limit));
  controls.stuck.setSubscribers(({ run, reason }) => beadClaims.fileStuck(run, reason));
  controls.cancelRequested.setSubscribers(
    (run) => verification.wakeIfBeingJudged(run),
    (run) => parentRuns.wakeWorkflow(run),
  );
  questions.settled.setSubscribers(
    ({ run, by, request, keepsLabel }) => cardRounds.afterQuestion(run, by, request, keepsLabel),
    ({ run }) => adoption.afterQuestion(run),
  );
  retries.retried.setSubscribers(({ run, requestId, actor }) => cardRounds.retry(run, requestId, actor));

  // A write to a tracker has landed, or has failed for good.
  settlement.custodySettled.setSubscribers(({ run, effect, refusal, isOutage }) =>
    refusal ? beadClaims.handleRefusal(run, refusal, isOutage) : beadClaims.handleLanded(run, effect),
  );
  settlement.failed.setSubscribers((effect) => metrics.countFailedEffect(effect));
  settlement.drained.setSubscribers(({ orgId, itemKey }) => lines.wakeWaitersFor(orgId, { itemKey }));

  // Events have been routed, and a moment later they are published.
  router.decided.setSubscribers(
    (decisions) => metrics.countDecisions(decisions),
    (decisions) => decisionLogger.log(decisions),
  );
  publisher.published.setSubscribers(
    (events) => planner.planDeliveries(events),
    (events) => eventTriggers.startWorkflows(events),
  );

  requests.released.setSubscribers(({ request, textHash }) => routeAdmission.pinVouchedText(request, textHash));
  // "All" includes what an earlier save has yet to hold or park.
  requests.choosingAll.setSubscribers(({ orgId }) => afterSave.finishAll(orgId));
  requests.dropped.setSubscribers(({ ids, reason, by }) => cardRounds.noteDropped(ids, reason, by));

  webhooks.hinted.setSubscribers(({ projectUid, read }) => watches.takeHints(projectUid, read));

  // A read has found these items changed, or gone.
  items.observed.setSubscribers(
    (read) => beadWatch.stopUnwantedWork(read.orgId, read.items),
    (read) => tasks.resumeReady(read.orgId, read.items),
  );

  // A project was added, changed or removed.
  projects.changed.setSubscribers(
    () => agentAccounts.clearCache(),
    ({ project, filtersChanged, actor }) => afterSave.ofProject(project, filtersChanged, actor),
    ({ project }) => pollSchedules.reconcileAfterCommit(project),
    ({ project }) => watches.retryNow(project.uid),
  );
  // What has been read from the tracker will not be read again, so it is routed while the project still exists.
  projects.removing.setSubscribers(({ uid }) => router.decidePending(uid));
  projects.caughtUp.setSubscribers(
    (project) => afterSave.ofFirstPoll(project),
    ({ uid }) => watches.retryNow(uid),
  );
  sources.renamed.setSubscribers(({ uid }) => requests.followRefs(uid));

  // A runner has said hello or has been removed, so the agents may have changed.
  runners.greeted.setSubscribers(
    () => agentAccounts.clearCache(),
    ({ orgId }) => lines.sweep(orgId),
  );
  runners.forgetting.setSubscribers(
    // The runs come first, since they may refuse the removal, and since a run's end may make a request for the runner.
    (removal) => controls.cancelRunsOf(removal),
    (removal) => lines.dropRequestsFor(removal),
  );
}
