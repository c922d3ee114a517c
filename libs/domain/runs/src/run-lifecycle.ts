import { Injectable, Logger } from '@nestjs/common';
import { andWhen, Database, json, sql } from '#platform/database';
import { EventLog, Hook, PARALLAX } from '#platform/events';
import { timetable } from '#platform/queue';
import { clipToLine, extractSummary, truncate, type EventType } from '#rules';
import { obstacleToAsking } from './asking.js';
import type { ProgressDto, UsageDto, UsageLimitDto } from './protocol/protocol.dto.js';
import type { Findings } from './receipts.js';
import { SIGNAL_RUN, signalRunners } from './run-sql.js';
import { limitWaitsEnded, type EndStatus, type Run, type RunStatus } from './run.entity.js';
import { steersOf } from './steers.js';

export type NewRun = Pick<
  Run,
  | ('id' | 'orgId' | 'requestId' | 'requestedAt' | 'agentProfile' | 'agentLogin' | 'slot' | 'runnerId' | 'depth')
  | ('route' | 'routeVersion' | 'projectId' | 'itemId' | 'itemKey' | 'eventId' | 'trigger' | 'title' | 'execution')
>;

export interface Ending {
  status: EndStatus;
  output?: string | undefined;
  error?: string | undefined;
  usage?: UsageDto | undefined;
  endedAt?: string;
  forced?: boolean;
  findings?: Findings | undefined;
  verdict?: Run['verdict'] | undefined;
  /** With `completed`: the agent asks this, and has not finished. */
  question?: string | undefined;
}

/** The allowed changes between active statuses. Any active run may also end, and an ended run never changes status. */
const MOVES: Partial<Record<RunStatus, RunStatus[]>> = {
  queued: ['queued', 'running', 'awaiting_approval'],
  running: ['running', 'awaiting_approval'],
  awaiting_approval: ['running', 'awaiting_approval'],
};

const LONGEST_ERROR = 4000;

/** `eventId` is the event that led to the run. */
function logFieldsOf({ id, eventId, requestId, orgId, agentProfile, routeId, projectId, trigger }: Run) {
  return { runId: id, eventId, requestId, orgId, agentProfile, routeId, projectId, ref: trigger.ref };
}

/** A run that was stopped for a reason ends with that reason, whatever its agent made of it meanwhile. */
function withStop({ controls }: Run, ending: Ending): Ending {
  const reason = controls.find(({ type }) => type === 'cancel')?.text;
  if (!reason) return ending;
  const error = ending.forced ? `${reason} ${ending.error}` : reason;
  return { ...ending, status: 'canceled', error, verdict: undefined, question: undefined };
}

/** A run whose work cannot wait for an answer fails, since that work is neither finished nor checked. */
function withRefusedQuestion(run: Run, ending: Ending): Ending {
  const obstacle = ending.question && obstacleToAsking(run);
  if (!obstacle) return ending;
  return { ...ending, status: 'failed', error: `${obstacle} The agent asked: ${ending.question}`, question: undefined };
}

export const RUN_TIMES = timetable({
  waits: [{ table: sql`runs`, column: sql`progressed_at`, where: sql`ended_at IS NULL AND progressed_at > now()` }],
});

/** Makes every change of a run's status, and logs its event. Callers hold the run's lock. */
@Injectable()
export class RunLifecycle {
  readonly created = new Hook<Run>();
  /** A run's agent is free, and its work is yet to be judged. */
  readonly handedOver = new Hook<Run>();
  /** A run has begun to wait for its agent's usage limit to end. */
  readonly limitMet = new Hook<{ run: Run; limit: UsageLimitDto }>();
  readonly ended = new Hook<Run>();
  private readonly logger = new Logger(RunLifecycle.name);

  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
  ) {}

  async create(r: NewRun): Promise<Run> {
    const run = await this.db.one<Run>`
      INSERT INTO runs (id, org_id, request_id, requested_at, status, agent_profile, agent_login, slot, runner_id, depth,
        route_id, route, route_version, project_id, item_id, item_key, event_id, trigger, title, execution, created_at)
      VALUES (${r.id}, ${r.orgId}, ${r.requestId}, ${r.requestedAt}, 'queued', ${r.agentProfile}, ${r.agentLogin}, ${r.slot},
        ${r.runnerId}, ${r.depth}, ${r.route?.id}, ${json(r.route)}, ${r.routeVersion}, ${r.projectId}, ${r.itemId},
        ${r.itemKey}, ${r.eventId}, ${json(r.trigger)}, ${r.title}, ${json(r.execution)}, clock_timestamp())
      RETURNING *, ${signalRunners(r.orgId)}`;
    await this.record(run, 'run.queued', PARALLAX, `queued for ${run.agentProfile}`, false);
    await this.created.emit(run);
    return run;
  }

  async advance(run: Run, progress: ProgressDto): Promise<Run> {
    const { status, reason, steering, limit } = progress;
    if (run.limitWait) return run;
    if (limit) return this.waitOut(run, progress, limit);
    if (!MOVES[run.status]?.includes(status)) return run;
    const startedAt = progress.startedAt ?? (status === 'queued' ? null : new Date());
    const asked = status === 'awaiting_approval' ? progress.approval : undefined;
    const approval = asked && { ...asked, kind: asked.kind ?? 'approval' };
    const didMove = status !== run.status || approval?.id !== run.approval?.id;
    if (run.status === 'queued' && status !== 'queued' && !limitWaitsEnded(run)) {
      await this.record(run, 'run.started', run.agentProfile, `started on ${run.agentProfile}`);
    }
    const moved = await this.db.one<Run>`
      UPDATE runs SET status = ${status}, status_reason = ${reason && truncate(reason, LONGEST_ERROR)},
        approval = ${json(approval)}, started_at = coalesce(started_at, ${startedAt}),
        external_run_id = coalesce(${progress.externalRunId}, external_run_id),
        session_id = coalesce(${progress.sessionId}, session_id), steering = coalesce(${json(steering)}, steering),
        progressed_at = CASE WHEN ${didMove} THEN now() ELSE progressed_at END, updated_at = now()
      WHERE id = ${run.id} RETURNING *, ${SIGNAL_RUN}`;
    if (moved.approval && moved.approval.id !== run.approval?.id) {
      const detail = moved.approval.kind === 'clarify' ? 'asks a question' : 'needs approval';
      await this.record(moved, 'run.needs_approval', run.agentProfile, detail);
    }
    await this.recordUndelivered(run, moved);
    return moved;
  }

  /** Keeps runners from taking a new run. A run that has a parent is withheld only if its parent is. */
  async withhold({ id, trigger: { parentRunId } }: Run, reason: string): Promise<void> {
    await this.db.sql`
      UPDATE runs SET withheld = true, status_reason = ${reason} WHERE id = ${id}
        ${andWhen(parentRunId, sql`EXISTS (SELECT FROM runs WHERE id = ${parentRunId} AND withheld FOR SHARE)`)}`;
  }

  /** Lets the runners have the run, and those whose parent it is. */
  async stopWithholding({ id, orgId }: Run): Promise<void> {
    await this.db.sql`
      UPDATE runs SET withheld = false, status_reason = CASE WHEN status <> 'queued' THEN status_reason END, updated_at = now()
      WHERE org_id = ${orgId} AND ended_at IS NULL AND withheld AND ${id} IN (id, trigger->>'parentRunId')
      RETURNING ${signalRunners(orgId)}`;
  }

  async explainWait(run: Run, reason: string): Promise<void> {
    if (reason === run.statusReason) return;
    await this.db
      .sql`UPDATE runs SET status_reason = ${reason}, updated_at = now() WHERE id = ${run.id} RETURNING ${SIGNAL_RUN}`;
  }

  /** Frees the agent after its executor has reported success, but keeps the item in flight. */
  async handOver(run: Run, { output, usage }: Ending, findings: Findings): Promise<void> {
    await this.db.sql`
      UPDATE runs SET slot = NULL, status = 'running', approval = NULL, limit_wait = NULL, usage = ${json(usage)},
        started_at = coalesce(started_at, now()), handed_over_at = now(), ended_stamp = nextval('stamps')
      WHERE id = ${run.id}`;
    const reason = 'The agent is done. Checking its work.';
    await this.handedOver.emit(await this.noteFindings(run, { findings, output: output ?? null, reason }));
  }

  noteFindings(
    run: Run,
    { findings, output, reason }: Pick<Run, 'findings' | 'output'> & { reason: string },
  ): Promise<Run> {
    return this.db.one<Run>`
      UPDATE runs SET findings = ${json(findings)}, output = ${output}, summary = ${extractSummary(output ?? '')},
        status_reason = ${clipToLine(reason, 500)}, progressed_at = now(), updated_at = now()
      WHERE id = ${run.id} RETURNING *, ${SIGNAL_RUN}`;
  }

  /** Ends the run and frees its agent. Call it only for an executor's report or a person's cancel. */
  async end(run: Run, ending: Ending, actor: string): Promise<Run> {
    const {
      status,
      error,
      endedAt,
      verdict,
      question,
      forced = false,
    } = withRefusedQuestion(run, withStop(run, ending));
    const { output = run.output, usage = run.usage, findings = run.findings } = ending;
    const summary = extractSummary(output ?? '');
    const said = status === 'completed' ? summary : error;
    await this.recordUndelivered(run, { ...run, endedAt: new Date(), forced });
    if (question && !run.trigger.followUp)
      await this.record(run, 'run.asked', actor, `asks: ${clipToLine(question, 200)}`);
    else await this.record(run, `run.${status}`, actor, said ? `${status}: ${clipToLine(said, 200)}` : status);
    const ended = await this.db.one<Run>`
      UPDATE runs SET status = ${status}, status_reason = NULL, approval = NULL, limit_wait = NULL, output = ${output},
        summary = ${summary}, error = ${error && truncate(error, LONGEST_ERROR)}, usage = ${json(usage)},
        ended_at = coalesce(${endedAt}, now()), ended_stamp = coalesce(ended_stamp, nextval('stamps')), forced = ${forced},
        findings = ${json(findings)}, verdict = ${verdict}, question = ${question},
        progressed_at = now(), updated_at = now()
      WHERE id = ${run.id} RETURNING *, ${SIGNAL_RUN}`;
    await this.ended.emit(ended);
    return ended;
  }

  /** A result that comes after a forced cancel is kept, but changes no status and writes nothing outside. */
  async recordLate(run: Run, { status, output, usage }: Ending): Promise<void> {
    await this.db.sql`
      UPDATE runs SET late_status = ${status}, output = ${output}, summary = ${extractSummary(output ?? '')},
        usage = ${json(usage)}, updated_at = now()
      WHERE id = ${run.id}`;
    await this.record(run, 'run.late_result', run.agentProfile, `ended as ${status} after it was canceled by force`);
  }

  async record(run: Run, type: EventType, actor: string, detail: string, isLogged = true): Promise<void> {
    const { id: runId, orgId, projectId, itemId, depth, trigger } = run;
    const subject = { orgId, runId, projectId, itemId, ref: trigger.ref ?? null };
    await this.log.note({ ...subject, type, actor, cause: 'run', causeRunId: runId, depth }, detail);
    const fields = { ...logFieldsOf(run), type };
    if (isLogged)
      this.db.afterCommit(() => this.logger.log(`run ${runId} (${trigger.ref ?? 'manual'}) ${detail}`, fields));
  }

  /** Moves the run back to `queued`, which nothing else does. A runner that restarts reports its wait again, which may be over by then. */
  private async waitOut(run: Run, progress: ProgressDto, limit: UsageLimitDto): Promise<Run> {
    if (run.endedAt || limit.nth <= limitWaitsEnded(run)) return run;
    // This report may have replaced the one that said that the run had started.
    await this.advance(run, { ...progress, status: 'running', limit: undefined });
    const waiting = await this.db.one<Run>`
      UPDATE runs SET status = 'queued', progressed_at = now(), limit_wait = '{}'
      WHERE id = ${run.id} RETURNING *, ${SIGNAL_RUN}`;
    const detail = `waits for a usage limit to end: ${clipToLine(limit.message, 200)}`;
    await this.record(waiting, 'run.limited', run.agentProfile, detail);
    await this.limitMet.emit({ run: waiting, limit });
    return waiting;
  }

  private async recordUndelivered(before: Run, after: Run): Promise<void> {
    const earlier = steersOf(before);
    for (const [index, { status, detail }] of steersOf(after).entries()) {
      if (status !== 'undelivered' || earlier[index]?.status === status) continue;
      await this.record(after, 'run.steer_undelivered', after.agentProfile, `was not steered. ${detail ?? ''}`.trim());
    }
  }
}
