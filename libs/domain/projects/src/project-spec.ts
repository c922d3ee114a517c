import { isDeepStrictEqual } from 'node:util';
import type { Item } from '#rules';
import { isSameName, type WithSource, type Source } from '#sources/port';
import { adapterFor, type ProjectSpec } from '#sources/registry';
import type { Secrets } from './credentials.js';
import type { StoredItem } from './items/stored-item.entity.js';
import type { Project } from './project.entity.js';

/** The project as its owner wrote it. */
export function specOf({ id, provider, filters, apiUrl, pollSeconds }: Project, secrets: Secrets = {}): ProjectSpec {
  return { id, provider, filters, pollSeconds, ...(apiUrl && { apiUrl }), ...secrets } as ProjectSpec;
}

/** The repository or team that the project's filters name, if it is of a kind that can be renamed. */
export const writtenNameOf = (project: Project) => adapterFor(project).splitFilters?.(specOf(project)).sourceName;

/** The source that the stored items belong to. An id means nothing at another address, so there only the name is used. */
export function followedSourceOf(project: Project): Source | undefined {
  const { source, provider, apiUrl } = project;
  if (source?.provider !== provider || !writtenNameOf(project)) return undefined;
  return source.apiUrl === apiUrl ? source : { ...source, id: null };
}

/** The project's settings together with its stored source, for calls to its tracker. */
export function followingSpecOf(project: Project, secrets: Secrets = {}): WithSource<ProjectSpec> {
  return { ...specOf(project, secrets), source: followedSourceOf(project) };
}

/** Whether the tracker must still be asked which source the project's settings name. */
export function needsIdentifying(project: Project): boolean {
  const name = writtenNameOf(project);
  return !!name && !(followedSourceOf(project)?.id && isSameName(project.source?.writtenAs, name));
}

/** Whether the filters now name another repository or team. Only the tracker can say whether that is a rename. */
export function mayBeRenamed(before: Project, after: Project): boolean {
  const [from, to] = [writtenNameOf(before), writtenNameOf(after)];
  return !!followedSourceOf(before) && before.provider === after.provider && !!to && !isSameName(from, to);
}

/** The filters that choose among a source's items, without those that name the source. */
export const itemFiltersOf = (project: Project) =>
  adapterFor(project).splitFilters?.(specOf(project)).others ?? project.filters;

/** Whether a read that was made for project row `a` is still valid for row `b`. */
export const isUnchanged = (a: Project, b: Project) =>
  a.generation === b.generation && isDeepStrictEqual(a.source, b.source);

/** Why the project's filters keep this item from every route, if they do. */
export function filteredOut(project: Project, item: Item): string | undefined {
  return project.removedAt ? 'the project was removed' : adapterFor(project).filteredOut?.(specOf(project), item);
}

/** The key of the item that `ref` names on the project's tracker, if it could be there. */
export function trackerKeyOf(project: Project, ref: string): string | undefined {
  return project.removedAt ? undefined : adapterFor(project).keyOf?.(followingSpecOf(project), ref);
}

/** Whether the project's tracker has this item. The same number in another repository is some other item. */
export function reachesItem(project: Project, { key, snapshot }: Pick<StoredItem, 'key' | 'snapshot'>): boolean {
  if (project.removedAt) return false;
  return adapterFor(project).ownsKey?.(followingSpecOf(project), key) ?? !!trackerKeyOf(project, snapshot.ref);
}

/** `owner/repo`, if the project has one. */
export function repositoryOf(project: Project): string | undefined {
  return project.removedAt ? undefined : adapterFor(project).repositoryOf?.(followingSpecOf(project));
}

/** False for a source that only sends webhooks. */
export const hasTracker = (project: Pick<Project, 'provider'>) => adapterFor(project).connect !== undefined;

/** Every save and removal starts a generation, and a row begins at generation 1 before it is first saved. */
export const versionOf = ({ generation }: Project) => generation - 1;
