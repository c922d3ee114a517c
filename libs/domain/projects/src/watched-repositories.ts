import { apiUrlOf, descriptionOf, serverOf } from '#descriptions';
import { baseOf, normalizeName, type LaneOrder, type Site } from '#rules';
import { followedSourceOf, repositoryOf } from './project-spec.js';
import type { Project } from './project.entity.js';

/** A repository on a source that hosts code, with a project through which it can be asked. */
export interface WatchedRepository {
  project: Project;
  slug: string;
  formerSlugs: string[];
  site: Site;
}

/** The parts of a project's row that say which server its repository is on. */
export type Hosted = Pick<Project, 'id' | 'provider' | 'apiUrl' | 'source'>;

function siteOf(project: Hosted): Site {
  const { provider, apiUrl, source } = project;
  const web = `${new URL(apiUrlOf(project)!).protocol}//${serverOf(project)}`.toLowerCase();
  const stored =
    source?.apiUrl === apiUrl ? (source.cloneUrls ?? []).flatMap((url) => baseOf(url, source.name) ?? []) : [];
  return { provider, bases: [...new Set([web, ...stored])] };
}

const hostsCode = ({ provider }: Pick<Project, 'provider'>) => !!descriptionOf(provider).code;

/** Each repository once. Of several projects that watch one, the project with `preferredId` is used, and is put first. */
export function watchedRepositories(projects: readonly Project[], preferredId?: string | null): WatchedRepository[] {
  const isPreferred = ({ id }: Project) => Number(id === preferredId);
  const byAddress = new Map<string, WatchedRepository>();
  for (const project of projects.filter(hostsCode).sort((a, b) => isPreferred(b) - isPreferred(a))) {
    const slug = repositoryOf(project);
    if (!slug) continue;
    const site = siteOf(project);
    const address = `${project.provider} ${site.bases[0]} ${normalizeName(slug)}`;
    const formerSlugs = followedSourceOf(project)?.formerNames ?? [];
    if (!byAddress.has(address)) byAddress.set(address, { project, slug, formerSlugs, site });
  }
  return [...byAddress.values()];
}

/** Tells a runner which of its clones is the item's. `namesakes` are the projects that watch a repository of that name. */
export function withSites(lane: LaneOrder, projectId: string | null, namesakes: readonly Hosted[]): LaneOrder {
  const hosts = namesakes.filter(hostsCode);
  const own = hosts.find(({ id }) => id === projectId);
  if (!own) return lane;
  return { ...lane, site: siteOf(own), otherSites: hosts.filter((other) => other !== own).map(siteOf) };
}
