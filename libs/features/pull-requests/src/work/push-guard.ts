import { Injectable } from '@nestjs/common';
import { Projects, ProjectTrackers } from '#domain/projects';
import type { Run } from '#domain/runs';
import { Database } from '#platform/database';
import { FollowedPulls } from '../store/followed-pulls.js';
import type { FollowedPull } from '../store/pull-request.entity.js';

/** Keeps a round from pushing to a pull request that has been merged or closed while its agent worked. */
@Injectable()
export class RoundPushGuard {
  constructor(
    private readonly db: Database,
    private readonly projects: Projects,
    private readonly trackers: ProjectTrackers,
    private readonly pulls: FollowedPulls,
  ) {}

  /** The look that this asks for stops the run. Throws when the forge fails. */
  async obstacleTo({ itemId, execution: { lane } }: Run): Promise<string | undefined> {
    if (!lane?.round) return undefined;
    const [pull] = await this.db.sql<Pick<FollowedPull, 'id' | 'ref' | 'state' | 'projectUid'>>`
      SELECT id, ref, state, project_uid FROM pull_requests WHERE item_id = ${itemId} AND number = ${lane.pull} ORDER BY place DESC`;
    const project = pull && (await this.projects.byUid(pull.projectUid));
    if (!project) return undefined;
    const code = pull.state === 'open' ? (await this.trackers.connect(project)).tracker.code : undefined;
    if ((await code?.pullRequest(lane.pull!))?.state === 'open') return undefined;
    await this.pulls.wake(pull.id);
    return `${pull.ref} is no longer open, or no longer followed.`;
  }
}
