import { Injectable } from '@nestjs/common';
import { Agents } from '#domain/fleet';
import { Items } from '#domain/projects';
import { hasAsked, RunControls, Runs, type Execution, type Run, type RunTrigger } from '#domain/runs';
import {
  Admissions,
  LineView,
  Requests,
  type Admission,
  type Turn,
  type Work,
  type WorkRequest,
} from '#pipeline/agent-lock';
import { Questions } from '#features/questions';
import { Database } from '#platform/database';
import { PARALLAX } from '#platform/events';
import { clipToLine, Refusal, truncate } from '#rules';
import type { Forge } from '#sources/port';
import { repliesToQuestion } from '../decision/feedback.js';
import type { MergeCheckWork, RoundWork } from '../decision/memory.js';
import type { Action, Blockers, Observation, Situation } from '../decision/situation.js';
import type { WorkEnding } from '../decision/work-ended.js';
import { FollowedPulls, Outdated, type WatchedPull } from '../store/followed-pulls.js';
import { briefForRound, type FailureLog } from './round-prompt.js';
import { mergeCheckExecution, roundExecution, type Place } from './work-orders.js';

const HIGHEST_PRIORITY = 2 ** 31 - 1;

/** Each log costs requests, and the first few failures say most of what there is to say. */
const MOST_LOGS = 20;

const BY_FOLLOWING = { actor: PARALLAX, cause: 'follow' };

interface FollowingWork extends Work {
  kind: 'following';
  /** The id of `memory.work`. A request that goes on after a question has the same one. */
  workId: string;
  pullId: string;
  trigger: RunTrigger;
  execution: Execution;
}

/** How a pull request's round or merge check stands. Exactly one of `ending` and `progress` is set. */
export interface WorkState {
  ending?: WorkEnding;
  progress?: NonNullable<Situation['progress']>;
  /** Its request, while that could be dropped without losing a person's answer. */
  freshRequestId?: string | undefined;
  /** The run whose question waits for an answer. */
  askingRunId?: string;
  /** Its runs, without their fixes and reviews, and then with them. */
  runIds: string[];
  allRunIds: string[];
}

/** A pull request's rounds and merge checks. Each joins its agent's line as any other work does, under the same budgets and pauses. */
@Injectable()
export class PullWork {
  constructor(
    private readonly db: Database,
    private readonly requests: Requests,
    private readonly lines: LineView,
    private readonly runs: Runs,
    private readonly controls: RunControls,
    private readonly items: Items,
    private readonly agents: Agents,
    private readonly questions: Questions,
    private readonly pulls: FollowedPulls,
    admissions: Admissions,
  ) {
    admissions.register<FollowingWork>('following', (turn) => this.admit(turn));
  }

  private async admit({ request: { title, work, itemId }, agent }: Turn<FollowingWork>): Promise<Admission> {
    const pull = await this.pulls.find(work.pullId);
    if (pull?.state !== 'open' || pull.memory.work?.id !== work.workId)
      return { drop: 'its pull request no longer waits for it' };
    const sessionId = work.execution.lane?.round ? await this.runs.lastSession(itemId!, agent.profile) : null;
    return {
      run: {
        route: null,
        routeVersion: null,
        title,
        trigger: work.trigger,
        execution: { ...work.execution, sessionId },
      },
      claim: () => this.pulls.wake(pull.id),
    };
  }

  /** Says what to run. It reads logs from the forge, so it runs outside any transaction. */
  async prepare(
    first: Run,
    seen: Observation,
    place: Place,
    forge: Forge,
    action: Action,
    workId: string,
  ): Promise<Execution> {
    if (action.type !== 'repair')
      return mergeCheckExecution(first, place, workId, `Check the merge of ${place.pull.url}`);
    const logs = await this.logsOf(first.orgId, forge, action.blockers);
    return roundExecution(
      first,
      place,
      action.blockers,
      briefForRound(seen, action.blockers, logs, first.execution.prompt),
    );
  }

  private async logsOf(orgId: string, forge: Forge, { checks, mergeCheck }: Blockers): Promise<FailureLog[]> {
    const logs: FailureLog[] = [];
    for (const [index, check] of checks.entries()) {
      const { text, isCut } = index < MOST_LOGS ? await forge.checkLog(check) : { text: check.detail, isCut: false };
      const subject = `the check "${clipToLine(check.name, 100)}"`;
      logs.push({ subject, name: check.name, text: isCut ? `[The start of the log is left out.]\n${text}` : text });
    }
    const gates = mergeCheck?.runId ? (await this.runs.get(orgId, mergeCheck.runId)).findings?.gates : undefined;
    for (const { name, output } of gates?.filter(({ exitCode }) => exitCode !== 0) ?? [])
      logs.push({ subject: `the gate "${name}" on the merge`, name: `gate-${name}`, text: output });
    return logs;
  }

  /** Call it in the transaction that stores `memory.work`, so that no round is lost or doubled. */
  async request(pull: WatchedPull, first: Run, asked: RoundWork | MergeCheckWork, execution: Execution): Promise<void> {
    const { orgId, itemId, agentProfile: profile, routeId } = pull;
    const isRound = asked.kind === 'round';
    const item = await this.items.get(itemId);
    const origin = await this.runs.get(orgId, pull.runIds[0]!);
    const [agent] = await this.agents.list(orgId, [profile]);
    const { priority } = await this.requests.get(orgId, first.requestId);
    const trigger: RunTrigger = {
      type: origin.trigger.type,
      ref: item.snapshot.ref,
      url: item.snapshot.url,
      writable: origin.trigger.writable,
      byStranger: origin.trigger.byStranger || first.trigger.byStranger,
      onBehalfOfRoute: routeId,
      followsPullRequest: pull.id,
      isIntegration: !isRound || undefined,
    };
    const work: FollowingWork = {
      kind: 'following',
      workId: asked.id,
      pullId: pull.id,
      onBehalfOfRoute: routeId,
      whyNoRetry: `It is part of following ${pull.ref}. Let that go on instead, with "parallax prs resume".`,
      trigger,
      execution,
    };
    await this.requests.add({
      orgId,
      work,
      target: { profile },
      title: truncate(`${isRound ? `Round ${pull.rounds.length}` : 'Merge check'} of ${pull.ref}: ${pull.title}`, 200),
      projectId: item.snapshot.projectId,
      itemId,
      // A merge check changes nothing, so it does not put the item in flight.
      itemKey: isRound ? item.key : null,
      ref: item.snapshot.ref,
      eventId: first.eventId,
      depth: first.depth,
      // A lane and a session live on one runner. Work that has begun goes before work that has not.
      runnerId:
        agent && agent.runnerIds.length > 1 ? (agent.runnerIds.find((id) => id === first.runnerId) ?? null) : null,
      priority: Math.min(priority + 1, HIGHEST_PRIORITY),
      // `maxRounds` is the limit for this item.
      waived: ['item-rate'],
    });
  }

  async stateOf(pull: WatchedPull): Promise<WorkState | undefined> {
    const { orgId, memory, rounds } = pull;
    if (!memory.work) return undefined;
    const requests = await this.requestsOf(pull);
    const runs: Run[] = [];
    for (const { runId } of requests) if (runId) runs.push(await this.runs.get(orgId, runId));
    const ids = {
      runIds: runs.map(({ id }) => id),
      allRunIds: runs.flatMap(({ id, findings }) => [
        id,
        ...(findings?.followUps.flatMap(({ runId }) => runId ?? []) ?? []),
      ]),
    };
    const request = requests.at(-1);
    if (!request || request.status === 'dropped')
      return { ...ids, ending: { droppedFor: request?.reason ?? 'it was pruned' } };
    const run = runs.find(({ id }) => id === request.runId);
    // The round goes on with the answer, as a new request for the same work. So a question costs no round.
    if (run && hasAsked(run) && request.questionStatus !== 'closed') {
      const where = pull.itemRef === pull.ref ? pull.ref : `${pull.ref} or on ${pull.itemRef}`;
      const text = `The agent has a question, which a comment on ${where} answers: ${clipToLine(run.question ?? '', 1000)}`;
      return { ...ids, askingRunId: run.id, progress: { text, isStalled: true, isInLine: false } };
    }
    if (run && hasAsked(run))
      return { ...ids, ending: { run: { ...run, status: 'canceled', error: 'Its question was not answered.' } } };
    if (run?.endedAt) return { ...ids, ending: { run } };

    const round = rounds.at(-1);
    const what =
      memory.work.kind === 'round' && round
        ? round.reason
        : `The gates are to run on its merge with ${pull.baseBranch}.`;
    if (run)
      return { ...ids, progress: { text: `${what} Run ${run.id} is at work.`, isStalled: false, isInLine: false } };
    const { wait } = await this.lines.one(orgId, request.id);
    const isStalled = !!wait && !['next', 'agent-busy', 'item-in-flight'].includes(wait.code);
    const text = `${what} ${isStalled ? `It cannot start, since ${wait.reason}.` : `It waits for ${pull.agentProfile}.`}`;
    return {
      ...ids,
      progress: { text, isStalled, isInLine: true },
      freshRequestId: runs.length ? undefined : request.id,
    };
  }

  /** Answers a round's question with what trusted people have written on the pull request since it was shown there. */
  async takeAnswer({ orgId, ref, itemRef }: WatchedPull, seen: Observation, runId: string): Promise<void> {
    // A pull request that was handed over is the question's own item, where routing finds the answer.
    const replies = itemRef === ref ? [] : repliesToQuestion(seen, runId);
    if (!replies[0]) return;
    const text = replies.map(({ author, body }, index) => (index ? `${author} added:\n\n${body}` : body)).join('\n\n');
    await this.questions.answer(orgId, runId, { text, by: replies[0].author }).catch((error: unknown) => {
      // The question was answered or closed in another way meanwhile.
      if (!(error instanceof Refusal) || error.kind !== 'conflict') throw error;
    });
  }

  /** Throws `Outdated` if the request has started meanwhile. */
  async dropFresh({ orgId }: WatchedPull, id: string, why: string): Promise<void> {
    if (!(await this.requests.drop(orgId, { id }, why, BY_FOLLOWING))) throw new Outdated();
  }

  /** Stops whatever is under way for a pull request that is over. `why` is a clause. */
  async stop(pull: WatchedPull, why: string): Promise<void> {
    const { orgId } = pull;
    for (const { id, questionStatus } of await this.requestsOf(pull)) {
      await this.requests.drop(orgId, { id }, why, BY_FOLLOWING);
      // This is read after the drop, so that a request that started meanwhile is found.
      const { runId } = await this.requests.get(orgId, id);
      if (runId) await this.controls.stop({ orgId, id: runId }, PARALLAX, why);
      if (runId && questionStatus === 'open') await this.questions.dismiss(orgId, runId, PARALLAX);
    }
  }

  /** Oldest first. */
  private requestsOf({ itemId, memory }: WatchedPull) {
    return this.db.sql<Pick<WorkRequest, 'id' | 'status' | 'reason' | 'runId'> & { questionStatus: string | null }>`
      SELECT q.id, q.status, q.reason, q.run_id, asked.status AS question_status
      FROM requests q LEFT JOIN questions asked ON asked.run_id = q.run_id
      WHERE q.item_id = ${itemId} AND q.work->>'workId' = ${memory.work?.id} ORDER BY q.place`;
  }
}
