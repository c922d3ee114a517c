import { Injectable } from '@nestjs/common';
import { Credentials, Projects } from '#domain/projects';
import { AWAITS_HELP, Runs, toRunDto } from '#domain/runs';
import { IS_OPEN, lacksAgent, LineView, toRequestDto } from '#pipeline/agent-lock';
import { toEffectDto, type Effect } from '#pipeline/outcomes';
import { Database, sql, type Sql } from '#platform/database';
import { capitalised, whatIsMissing } from '#wording';
import { NeedSource, oldestOf, type Need, type NeedsOfKind } from './need-source.js';
import type { NeedKind } from './need.dto.js';

/** A failed write leaves the list after this many days, since some can never land. */
const FAILED_WRITE_DAYS = 7;

/** What waits for a person among the runs, their writes, the requests and the projects. */
@Injectable()
export class PipelineNeeds extends NeedSource {
  constructor(
    private readonly db: Database,
    private readonly runs: Runs,
    private readonly lines: LineView,
    private readonly projects: Projects,
    private readonly credentials: Credentials,
  ) {
    super();
  }

  async find(orgId: string, limit: number): Promise<NeedsOfKind[]> {
    return [
      await this.questions(orgId),
      await this.stuckRuns(orgId, limit),
      await this.failedWrites(orgId, limit),
      await this.requests('held_request', sql`status = 'held' AND parked_at IS NULL`, orgId, limit),
      await this.requests('parked_request', sql`parked_at IS NOT NULL`, orgId, limit),
      await this.requests('missing_agent', lacksAgent(orgId), orgId, limit),
      ...(await this.projectProblems(orgId)),
    ];
  }

  /** All of them are read, since each holds one of an agent's few slots. */
  private async questions(orgId: string): Promise<NeedsOfKind> {
    const asking = (await this.runs.active(orgId)).filter(({ status }) => status === 'awaiting_approval');
    const needs = (await this.runsOf(asking)).flatMap((run): Need[] => {
      if (!run.approvalDetail || run.approvalDetail.answered) return [];
      const { id, kind, requestedAt } = run.approvalDetail;
      const detail = `${run.agentProfile} ${kind === 'clarify' ? 'asks' : 'needs approval'}`;
      return [{ id: `${run.id}:${id}`, title: run.title, detail, since: new Date(requestedAt), run }];
    });
    return { kind: 'question', needs };
  }

  private async stuckRuns(orgId: string, limit: number): Promise<NeedsOfKind> {
    const stuck = sql`SELECT id, updated_at AS since FROM runs WHERE org_id = ${orgId} AND ${AWAITS_HELP}`;
    const { rows, total } = await oldestOf(this.db, stuck, limit);
    const needs = (await this.runsOf(rows)).map((run) => {
      const detail = `${run.agentProfile} is stuck: ${run.stuckReason}`;
      return { id: run.id, title: run.title, detail, since: run.updatedAt, run };
    });
    return { kind: 'stuck_run', needs, total };
  }

  /** Lists one need for each run, since a run's failed writes are sent again together. */
  private async failedWrites(orgId: string, limit: number): Promise<NeedsOfKind> {
    const failed = sql`
      SELECT DISTINCT ON (run_id) *, settled_at AS since FROM effects
      WHERE org_id = ${orgId} AND status = 'failed' AND settled_at > now() - make_interval(days => ${FAILED_WRITE_DAYS})
      ORDER BY run_id, place DESC`;
    const { rows, total } = await oldestOf<Effect>(this.db, failed, limit);
    const effects = new Map(rows.map((row) => [row.runId, toEffectDto(row)]));
    const needs = (await this.runsOf(rows.map(({ runId }) => ({ id: runId })))).map((run) => {
      const effect = effects.get(run.id)!;
      const detail = `A write failed (${effect.description}): ${effect.lastError}`;
      return { id: run.id, title: run.title, detail, since: effect.settledAt, run, effect };
    });
    return { kind: 'failed_write', needs, total };
  }

  private async requests(kind: NeedKind, condition: Sql, orgId: string, limit: number): Promise<NeedsOfKind> {
    const open = sql`SELECT id, created_at AS since FROM requests WHERE org_id = ${orgId} AND ${IS_OPEN} AND ${condition}`;
    const { rows, total } = await oldestOf(this.db, open, limit);
    const ids = rows.map(({ id }) => id);
    const viewed = ids.length ? await this.lines.withIds(orgId, ids) : [];
    const needs = viewed.map(toRequestDto).map((request) => {
      const { id, title, status, reason, createdAt } = request;
      return { id, title, detail: `${capitalised(status)}: ${reason}`, since: createdAt, request };
    });
    return { kind, needs, total };
  }

  private async projectProblems(orgId: string): Promise<NeedsOfKind[]> {
    const broken: Need[] = [];
    const lacking: Need[] = [];
    for (const project of await this.projects.list(orgId)) {
      const { id: projectId, lastError, lastPolledAt, missingPermissions } = project;
      if (lastError ?? !this.credentials.open(project)) {
        const detail = lastError ?? "This server's secret key does not open its credential.";
        broken.push({
          id: projectId,
          title: `Project ${projectId} cannot be read`,
          detail,
          since: lastPolledAt,
          projectId,
        });
      }
      const missing = missingPermissions.filter(({ blocksRoutes }) => blocksRoutes);
      if (missing.length) {
        const title = `Project ${projectId} misses triggers`;
        const permissions = missing.map(({ permission }) => permission);
        lacking.push({ id: projectId, title, detail: whatIsMissing(missing), since: null, projectId, permissions });
      }
    }
    return [
      { kind: 'broken_project', needs: broken },
      { kind: 'missing_permission', needs: lacking },
    ];
  }

  private async runsOf(rows: { id: string }[]) {
    return rows.length ? (await this.runs.withIds(rows.map(({ id }) => id))).map(toRunDto) : [];
  }
}
