import type { Item } from '#rules';
import { adapterFor, type ProjectSpec } from '#trackers';
import type { Secrets } from './credentials.js';
import type { Project } from './project.entity.js';

/** The project as its owner wrote it. */
export function specOf({ id, provider, filters, apiUrl, pollSeconds }: Project, secrets: Secrets = {}): ProjectSpec {
  return { id, provider, filters, pollSeconds, ...(apiUrl && { apiUrl }), ...secrets } as ProjectSpec;
}

/** Why the project's filters keep this item from every route, if they do. */
export function filteredOut(project: Project, item: Item): string | undefined {
  return project.removedAt ? 'the project was removed' : adapterFor(project).filteredOut(specOf(project), item);
}

/** The key of the item that `ref` names on the project's tracker, if it could be there. */
export function trackerKeyOf(project: Project, ref: string): string | undefined {
  return project.removedAt ? undefined : adapterFor(project).keyOf(specOf(project), ref);
}

/** `owner/repo`, if the project has one. */
export function repositoryOf(project: Project): string | undefined {
  return project.removedAt ? undefined : adapterFor(project).repositoryOf(specOf(project));
}

/** False for a source that only sends webhooks. */
export const hasTracker = (project: Pick<Project, 'provider'>) => adapterFor(project).connect !== undefined;

/** Every save and removal starts a generation, and a row begins at generation 1 before it is first saved. */
export const versionOf = ({ generation }: Project) => generation - 1;
