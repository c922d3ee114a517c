// What the sources share whose projects each watch one `owner/repo`, and whose refs are like `acme/shop#12`.
import { z } from 'zod';
import { parseRepositoryRef, withoutNames } from '#rules';
import type { TrackerAdapter } from './adapter.js';
import { hasName, isSameName, type WithSource } from './source.js';

const nameOf = (what: string) =>
  z
    .string()
    .trim()
    .max(100)
    .regex(/^(?!\.+$)[\w.-]+$/, `must be the ${what}'s name alone, as in HOST/OWNER/REPO`);

export const repositoryFilters = z.strictObject({
  owner: nameOf('owner'),
  repo: nameOf('repository'),
  state: z.enum(['open', 'closed', 'all']).optional().describe('Route only issues in this state.'),
  labels: z.array(z.string().min(1).max(200)).max(100).optional().describe('Route only issues with all of these.'),
});

type RepositoryProject = WithSource<{ filters: z.output<typeof repositoryFilters> }>;

const writtenSlugOf = ({ filters }: RepositoryProject) => `${filters.owner}/${filters.repo}`;

/** The repository's present name, in the project's own spelling where only the case differs. */
export function slugOf(project: RepositoryProject): string {
  const written = writtenSlugOf(project);
  return !project.source || isSameName(project.source.name, written) ? written : project.source.name;
}

export function isNameOf(project: RepositoryProject, slug: string): boolean {
  return project.source ? hasName(project.source, slug) : isSameName(writtenSlugOf(project), slug);
}

/** The id decides where both sides have one, since the name changes and another repository may take it. */
export function isOwnRepository(project: RepositoryProject, seen: { id?: number | undefined; full_name: string }) {
  return seen.id && project.source?.id ? String(seen.id) === project.source.id : isNameOf(project, seen.full_name);
}

/** An item's key survives a rename or a change of case of its repository, so the item is never taken for a new one. */
export function keyFor(project: RepositoryProject, number: number): string {
  return `${project.source?.keyPrefix ?? slugOf(project).toLowerCase()}#${number}`;
}

export function numberIn(key: string): number {
  return Number(key.slice(key.lastIndexOf('#') + 1));
}

export const repositoryAdapter = {
  sourceOf: (project) => writtenSlugOf(project).toLowerCase(),

  splitFilters(project) {
    const { owner, repo, ...others } = project.filters;
    return { sourceName: writtenSlugOf(project), others };
  },

  repositoryOf: slugOf,

  filteredOut({ filters: { state = 'all', labels = [] } }, item) {
    if (item.kind !== 'issue') return undefined;
    if (state !== 'all' && item.state !== state) return `the project takes only ${state} issues`;
    const missing = withoutNames(labels, item.labels);
    return missing.length ? `the project takes only issues labelled ${missing.join(' and ')}` : undefined;
  },

  keyOf(project, ref) {
    const named = parseRepositoryRef(ref);
    return named && isNameOf(project, named.repository) ? keyFor(project, named.number) : undefined;
  },

  ownsKey: (project, key) => key === keyFor(project, numberIn(key)),
} satisfies TrackerAdapter<RepositoryProject>;
