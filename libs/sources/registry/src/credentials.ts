import { descriptionOf, type TokenProvider } from '#descriptions';
import { DIRECT_CLIENT, projectFields, type Interests, type ProjectAccess } from '#sources/port';
import { adapterFor, type ProjectSpec } from './registry.js';

/** A token by itself, apart from any project. */
export interface TrackerToken {
  provider: TokenProvider;
  token: string;
  apiUrl?: string | undefined;
}

export const tokenFields = { token: projectFields.token.unwrap().unwrap(), apiUrl: projectFields.apiUrl };

/** Makes a project with only the token, for requests about the account. `repository` is `owner/repo`. */
export function specOfToken({ provider, token, apiUrl }: TrackerToken, repository?: string): ProjectSpec {
  const named = repository === undefined ? undefined : descriptionOf(provider).watching?.parse(repository);
  return { id: provider, provider, token, apiUrl, pollSeconds: 0, filters: named?.filters ?? {} } as ProjectSpec;
}

/**
 * Changes nothing. Throws a `TrackerError` when the credential is refused or cannot see the repository or team.
 * `following` is given when a route follows this project's pull requests, which needs more permissions.
 */
export async function checkProjectAccess(
  project: ProjectSpec,
  interests: Interests = new Set(),
  following?: { merges: boolean },
): Promise<ProjectAccess> {
  const adapter = adapterFor(project);
  const access = (await adapter.credential?.checkAccess(project, interests)) ?? { login: null };
  const forge = following && !access.readOnlyBecause && adapter.connect?.(project, DIRECT_CLIENT).forge;
  if (!forge) return access;
  // A permission that both lists name is given once, and as blocking if either says so.
  const all = [...(access.missingPermissions ?? []), ...(await forge.missingPermissions(following))];
  all.sort((a, b) => Number(a.blocksRoutes) - Number(b.blocksRoutes));
  return { ...access, missingPermissions: [...new Map(all.map((one) => [one.permission, one])).values()] };
}
