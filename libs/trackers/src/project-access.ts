import { readAccess } from './github/github-access.js';
import { GithubApi } from './github/github-api.js';
import { LinearApi } from './linear/linear-api.js';
import { requireTeam } from './linear/linear-items.js';
import { linearWarnings } from './linear/linear-warnings.js';
import type { ProjectSpec } from './registry.js';
import { UNGATED, verifyToken } from './tokens.js';
import type { Interests, MissingPermission } from './tracker.js';

export interface ProjectAccess {
  /** What is likely to fail later. */
  warnings?: { detail: string; fix: string }[];
  /** Null for an App, and without a credential. */
  login: string | null;
  /** Why the project can be read but cannot work: its writes, or its look-ups of roles, will be refused. */
  readOnlyBecause?: string | undefined;
  missingPermissions?: MissingPermission[];
}

/** Changes nothing. Throws a `TrackerError` when the credential is refused or cannot see the repository or team. */
export async function checkProjectAccess(
  project: ProjectSpec,
  interests: Interests = new Set(),
): Promise<ProjectAccess> {
  if (project.provider === 'github') return readAccess(new GithubApi(project, UNGATED), project, interests);
  if (project.provider === 'webhook' || project.provider === 'beads') return { login: null };
  const { login } = await verifyToken({ ...project, token: project.token ?? '' });
  const api = new LinearApi(project, UNGATED);
  await requireTeam(api);
  return { login, warnings: await linearWarnings(api) };
}
