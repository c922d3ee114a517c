import { descriptionOf, serverOf, watchedBy } from '#descriptions';
import { closestTo, isCloneOf, type Clone, type Route } from '#rules';
import { TrackerError, type ProjectAccess } from '#sources/port';
import { checkProjectAccess } from '#sources/registry';
import { whatIsMissing } from '#wording';
import { failed, warning, type Finding, type Machine } from './check.js';

export interface KnownProject {
  id: string;
  provider: string;
  filters: object;
  apiUrl?: string | null | undefined;
}

/** The projects through which the clone's pull requests can be reached. */
export function projectsWatching<Project extends KnownProject>(clone: Clone, projects: Project[]): Project[] {
  const named = projects
    .filter((project) => descriptionOf(project.provider)?.code && isCloneOf(clone, watchedBy(project)))
    .map((project) => ({
      project,
      slug: watchedBy(project),
      site: { provider: project.provider, bases: [`https://${serverOf(project)}`] },
    }));
  return closestTo(clone, named).map(({ project }) => project);
}

/** Checks that a route's pull requests can be opened, followed and merged. Each token is tried once for each kind of use. */
export class PullRequestChecks {
  private readonly answers = new Map<string, Promise<ProjectAccess | undefined>>();

  constructor(
    private readonly machine: Machine,
    private readonly projects: KnownProject[],
  ) {}

  /** `projectId` is the project of the route's items, and `clone` is where their work is done. */
  async check(subject: string, { execution }: Route, projectId: string, clone: Clone): Promise<Finding[]> {
    const { lane, follow } = execution;
    const field = lane?.pullRequest ? 'execution.lane.pullRequest' : 'execution.follow';
    const watching = projectsWatching(clone, this.projects);
    const host = watching.find(({ id }) => id === projectId) ?? watching[0];
    if (!host) {
      const detail = `${field}: no project watches ${clone.source}, so its pull requests are out of reach.`;
      const fix = `Add one under "projects", or run "${this.machine.commandLine('init')}" in its clone.`;
      return [failed(subject, detail, fix, 'no_project')];
    }
    const merges = !!follow?.merge && follow.merge !== 'never';
    const access = await this.accessOf(host.id, follow && { merges });
    if (!access) return [];

    const token = `the token of the project ${host.id}`;
    const obstacle = access.readOnlyBecause ?? (lane?.pullRequest ? access.cannotOpenBecause : undefined);
    if (obstacle) {
      const detail = `${field}: ${token} cannot work on pull requests, since ${obstacle}.`;
      return [failed(subject, detail, 'Mend that, or give the project another "token".', 'cannot_open')];
    }
    const missing = follow ? (access.missingPermissions ?? []) : [];
    const blocking = missing.filter(({ blocksRoutes }) => blocksRoutes);
    const grant = `Give ${token} what it lacks`;
    if (!blocking.length)
      return missing.length ? [warning(subject, `execution.follow: ${whatIsMissing(missing)}`, `${grant}.`)] : [];
    const withoutMerging = merges ? await this.accessOf(host.id, { merges: false }) : undefined;
    return withoutMerging && !withoutMerging.missingPermissions?.some(({ blocksRoutes }) => blocksRoutes)
      ? [
          failed(
            subject,
            `execution.follow.merge: ${whatIsMissing(blocking)}`,
            `${grant}, or set execution.follow.merge to never.`,
            'cannot_merge',
          ),
        ]
      : [failed(subject, `execution.follow: ${whatIsMissing(blocking)}`, `${grant}.`, 'cannot_follow')];
  }

  /** Undefined where the project's own finding says what there is to say: its token is the server's, or is refused. */
  private accessOf(id: string, following: { merges: boolean } | undefined): Promise<ProjectAccess | undefined> {
    const project = this.machine.projects?.find((candidate) => candidate.id === id);
    if (!project) return Promise.resolve(undefined);
    const key = `${id} ${following?.merges}`;
    const answer =
      this.answers.get(key) ??
      checkProjectAccess(project, new Set(), following).catch((error: unknown) => {
        if (!(error instanceof TrackerError)) throw error;
        return undefined;
      });
    this.answers.set(key, answer);
    return answer;
  }
}
