import { Injectable } from '@nestjs/common';
import { NeedSource, oldestOf, type NeedsOfKind } from '#admin/insight';
import { Database, sql } from '#platform/database';
import { PullRequestViews } from '../store/pull-request-views.js';
import { toPullRequestDto } from './pull-request.dto.js';

/** With the backoff between them, this many failed looks take about two minutes. */
const LASTING_FAILURES = 8;

@Injectable()
export class PullRequestNeeds extends NeedSource {
  constructor(
    private readonly db: Database,
    private readonly views: PullRequestViews,
  ) {
    super();
  }

  async find(orgId: string, limit: number): Promise<NeedsOfKind[]> {
    const waiting = sql`
      SELECT p.id, coalesce(p.need_since, p.updated_at) AS since
      FROM pull_requests p JOIN projects host ON host.uid = p.project_uid JOIN pull_request_watches w USING (project_uid)
      WHERE p.org_id = ${orgId} AND p.settled_at IS NULL AND host.removed_at IS NULL
        AND (p.need IS NOT NULL OR greatest(p.failures, w.failures) >= ${LASTING_FAILURES})`;
    const { rows, total } = await oldestOf(this.db, waiting, limit);
    const pulls = rows.length ? await this.views.list(orgId, { ids: rows.map(({ id }) => id) }, undefined, limit) : [];
    const needs = pulls.map((pull) => {
      const pullRequest = toPullRequestDto(pull);
      const { ref, title, waitingFor, reason, needSince, updatedAt } = pullRequest;
      return {
        id: ref,
        title,
        detail: waitingFor ?? reason,
        since: needSince ?? updatedAt,
        pullRequest,
        about: { itemId: pull.itemId },
      };
    });
    return [{ kind: 'pull_request', needs, total }];
  }
}
