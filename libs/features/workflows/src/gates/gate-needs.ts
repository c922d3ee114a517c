import { Injectable } from '@nestjs/common';
import { NeedSource, oldestOf, type NeedsOfKind } from '#admin/insight';
import { Database, sql } from '#platform/database';
import { toGateDto } from './gate.dto.js';
import { Gates } from './gates.js';

@Injectable()
export class GateNeeds extends NeedSource {
  constructor(
    private readonly db: Database,
    private readonly gates: Gates,
  ) {
    super();
  }

  async find(orgId: string, limit: number): Promise<NeedsOfKind[]> {
    // The opening of its gate is the latest change to a workflow run that waits.
    const waiting = sql`
      SELECT overview->>'gateId' AS id, (overview->>'updatedAt')::timestamptz AS since FROM workflow_runs
      WHERE org_id = ${orgId} AND ended_at IS NULL AND status = 'waiting'`;
    const { rows, total } = await oldestOf(this.db, waiting, limit);
    const needs = [];
    for (const { id } of rows) {
      const found = await this.gates.get(orgId, id);
      const gate = toGateDto(found);
      const detail = `${gate.workflowName} waits at “${gate.step}”`;
      needs.push({
        id,
        title: gate.title,
        detail,
        since: gate.openedAt,
        gate,
        about: { runId: found.run.parent?.runId },
      });
    }
    return [{ kind: 'gate', needs, total }];
  }
}
