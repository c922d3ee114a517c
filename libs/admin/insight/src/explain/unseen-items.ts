import { Injectable } from '@nestjs/common';
import { endingOf, hasTracker, ProjectTrackers, trackerKeyOf, type Project } from '#domain/projects';
import { cardNumberIn, messageOf } from '#rules';
import { finding } from './advice.js';
import type { FindingDto } from './explain.dto.js';

/** Says why an item is not stored, asking the tracker where that settles it. */
@Injectable()
export class UnseenItems {
  constructor(private readonly trackers: ProjectTrackers) {}

  async explain(projects: Project[], ref: string): Promise<FindingDto[]> {
    if (/^board#/i.test(ref) && cardNumberIn(ref))
      return [finding('no-card', `there is no card ${ref}, or it is archived`)];
    const findings: FindingDto[] = [];
    for (const project of projects.filter(hasTracker)) {
      const key = trackerKeyOf(project, ref);
      if (key) findings.push(await this.inProject(project, key));
    }
    if (!findings.length && endingOf(ref)) return [finding('no-item', `no stored item is called ${ref}`)];
    const watched = projects.map(({ id }) => id).join(', ') || 'none';
    return findings.length
      ? findings
      : [finding('no-project', `no project watches where ${ref} would be (projects: ${watched})`)];
  }

  private async inProject(project: Project, key: string): Promise<FindingDto> {
    const { id, lastError, watchedSince } = project;
    if (lastError) return finding('poll-failing', `polling project ${id} fails: ${lastError}`);
    if (!watchedSince) return finding('not-polled', `project ${id} has not been polled yet`);
    try {
      const fetched = await (await this.trackers.connect(project)).tracker.read({ key, kind: 'issue' });
      if (!fetched)
        return finding(
          'gone',
          `the tracker of project ${id} has no such item: it never existed, or was deleted or moved`,
        );
      if (fetched.item.isClosed && fetched.updatedAt < watchedSince) {
        return finding(
          'closed-before',
          `it was closed before project ${id} began watching, at ${watchedSince.toISOString()}`,
        );
      }
      return finding('not-polled', `it is newer than the last poll of project ${id}, and no webhook came for it`);
    } catch (error) {
      return finding('poll-failing', `the tracker of project ${id} cannot be read: ${messageOf(error)}`);
    }
  }
}
