import { readAccess } from './github/github-access.js';
import { GithubApi } from './github/github-api.js';
import { LinearApi } from './linear/linear-api.js';
import { requireTeam } from './linear/linear-items.js';
import { linearWarnings } from './linear/linear-warnings.js';
import type { ProjectSpec } from './registry.js';
import { UNGATED, verifyToken } from './tokens.js';

export interface ProjectAccess {
  /** What is likely to fail later. */
  warnings?: { detail: string; fix: string }[];
  /** Null for an App, and without a credential. */
  login: string | null;
  /** Why writes will be refused, as far as the tracker tells without one being tried. */
  readOnlyBecause?: string | undefined;
}

/** Only reads. Throws a `TrackerError` when the credential is refused or cannot see the repository or team. */
export async function checkProjectAccess(project: ProjectSpec): Promise<ProjectAccess> {
  if (project.provider === 'github') return readAccess(new GithubApi(project, UNGATED), project);
  if (project.provider === 'webhook' || project.provider === 'beads') return { login: null };
  const { login } = await verifyToken({ ...project, token: project.token ?? '' });
  const api = new LinearApi(project, UNGATED);
  await requireTeam(api);
  return { login, warnings: await linearWarnings(api) };
}
