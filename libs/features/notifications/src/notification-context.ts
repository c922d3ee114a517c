import { Injectable } from '@nestjs/common';
import { Runs, toRunDto, type RunDto } from '#domain/runs';
import { Database } from '#platform/database';
import type { PublishedEvent } from '#platform/events';
import type { Alert } from './alerts/alert.entity.js';

/** An event, with what it is about as that stands now. */
export interface NotificationContext {
  event: PublishedEvent & {
    data: { alert?: Alert; alreadyTold?: string[]; gateId?: string; shown?: string; title?: string };
  };
  run: RunDto | undefined;
  agent: { displayName: string | null; avatarUrl: string | null } | undefined;
  request: { title: string } | undefined;
}

@Injectable()
export class NotificationContextLoader {
  constructor(
    private readonly db: Database,
    private readonly runs: Runs,
  ) {}

  async load(events: PublishedEvent[]): Promise<NotificationContext[]> {
    const runIds = events.flatMap(({ runId }) => runId ?? []);
    const runs = byId((await this.runs.withIds(runIds)).map(toRunDto));
    const agents = byId(
      await this.db.sql<NotificationContext['agent'] & { id: string }>`
        SELECT r.id, a.display_name, a.avatar_url
        FROM runs r JOIN agents a ON a.org_id = r.org_id AND a.profile = r.agent_profile WHERE r.id = ANY(${runIds})`,
    );
    const requests = byId(
      await this.db.sql<{ id: string; title: string }>`
        SELECT id, title FROM requests WHERE id = ANY(${events.flatMap(({ decision }) => decision?.requestId ?? [])})`,
    );
    return events.map((event) => ({
      event,
      run: runs.get(event.runId),
      agent: agents.get(event.runId),
      request: requests.get(event.decision?.requestId),
    }));
  }
}

const byId = <Row extends { id: string }>(rows: Row[]) => new Map<unknown, Row>(rows.map((row) => [row.id, row]));
