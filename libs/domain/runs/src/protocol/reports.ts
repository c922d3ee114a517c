import { Injectable } from '@nestjs/common';
import { Credentials } from '#domain/projects';
import { Database } from '#platform/database';
import { notFound } from '#platform/http';
import { accepted, evidenceSchema, faultsIn, hasChecks, maskOutput, parseWith } from '#rules';
import { questionOf } from '../asking.js';
import { findingsFrom } from '../receipts.js';
import { RunLifecycle } from '../run-lifecycle.js';
import type { Run } from '../run.entity.js';
import { Runs } from '../runs.js';
import { Transcripts } from '../transcripts.js';
import type { HelloDto, ReportDto, ResultDto } from './protocol.dto.js';

const FREE_TEXT = [
  'message',
  'title',
  'output',
  'error',
  'reason',
  'command',
  'description',
  'question',
  'detail',
  'patch',
  'subject',
  'text',
];

/** Stores what runners report about their runs. */
@Injectable()
export class Reports {
  constructor(
    private readonly db: Database,
    private readonly runs: Runs,
    private readonly lifecycle: RunLifecycle,
    private readonly transcripts: Transcripts,
    private readonly credentials: Credentials,
  ) {}

  async take(orgId: string, runId: string, report: ReportDto): Promise<void> {
    const mask = await this.credentials.maskerFor(orgId);
    const { entries, progress, result } = JSON.parse(JSON.stringify(report), (key, value: unknown) => {
      if (typeof value !== 'string' || !FREE_TEXT.includes(key)) return value;
      return key === 'output' ? maskOutput(value, mask) : mask(value);
    }) as ReportDto;

    await this.db.transaction(async () => {
      let run = await this.runs.lock(orgId, runId);
      if (!run.claimedAt || run.runnerId !== report.runnerId) throw notFound('run', runId);
      if (entries) await this.transcripts.append(run, entries);
      // The run's result is stored already, so this report is a repeat.
      if (run.slot === null) return;
      if (progress) run = await this.lifecycle.advance(run, progress);
      if (!result) return;
      if (!run.endedAt) await this.conclude(run, result);
      else if (run.forced && !run.lateStatus)
        await this.lifecycle.recordLate(run, result.agentCompleted ? { ...result, status: 'completed' } : result);
    });
  }

  /** A runner that no longer has a run it had started can never finish it. */
  failForgotten(orgId: string, { runnerId, holding }: HelloDto): Promise<void> {
    return this.db.transaction(async () => {
      const forgotten = await this.db.sql<Run>`
        SELECT * FROM runs WHERE org_id = ${orgId} AND ended_at IS NULL AND runner_id = ${runnerId}
          AND (status <> 'queued' OR started_at IS NOT NULL) AND slot IS NOT NULL AND id <> ALL(${holding})
        FOR NO KEY UPDATE`;
      const error = 'Its runner came back without any record of the run, so it cannot be picked up again.';
      for (const run of forgotten) await this.lifecycle.end(run, { status: 'failed', error }, run.agentProfile);
    });
  }

  /** Ends the run, unless it succeeded, asks nothing and has something to check. Such a run is handed over to verification. */
  private async conclude(run: Run, result: ResultDto): Promise<void> {
    const evidence = result.evidence ? accepted(parseWith(evidenceSchema, result.evidence)) : undefined;
    const findings = findingsFrom(evidence);
    const question = result.status === 'completed' ? questionOf(run, result.output) : undefined;
    if (question) {
      // The work is unfinished, so whatever the runner had begun to check says nothing of it.
      const unchecked = evidence && { ...findings, checks: [], gates: [], claims: [] };
      return void (await this.lifecycle.end(run, { ...result, findings: unchecked, question }, run.agentProfile));
    }
    const { terms } = run.execution;
    // Judging reads the item again, so that a new state cannot reopen one that was closed since the last poll.
    const movesItem = run.route?.outcome.state !== undefined;
    // Judging also opens a lane's pull request, or brings the description of one that Parallax opened up to date.
    const isOnOurPull = !!run.execution.lane?.pull && findings.lane?.branch?.startsWith('parallax/');
    const writesPull = terms?.lane?.pullRequest || (isOnOurPull && findings.lane?.isPushed);
    const needsJudging = hasChecks(terms) || writesPull || movesItem || faultsIn(findings).length > 0;
    if (result.status === 'completed' && needsJudging) await this.lifecycle.handOver(run, result, findings);
    else await this.lifecycle.end(run, { ...result, findings: evidence && findings }, run.agentProfile);
  }
}
