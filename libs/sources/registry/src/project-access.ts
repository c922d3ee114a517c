import { readAccess, GithubApi } from '#sources/github';
import { LinearApi, requireTeam, linearWarnings } from '#sources/linear';
import { DIRECT_CLIENT, type Interests, type MissingPermission } from '#sources/port';
import type { ProjectSpec } from './registry.js';
import { verifyToken } from './tokens.js';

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
  if (project.provider === 'github') return readAccess(new GithubApi(project, DIRECT_CLIENT), project, interests);
  if (project.provider === 'webhook' || project.provider === 'beads') return { login: null };
  const { login } = await verifyToken({ ...project, token: project.token ?? '' });
  const api = new LinearApi(project, DIRECT_CLIENT);
  await requireTeam(api);
  return { login, warnings: await linearWarnings(api) };
}
