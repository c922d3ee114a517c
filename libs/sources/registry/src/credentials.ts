import { descriptionOf, type TokenProvider } from '#descriptions';
import { projectFields, type Interests, type ProjectAccess } from '#sources/port';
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

/** Changes nothing. Throws a `TrackerError` when the credential is refused or cannot see the repository or team. */
export async function checkProjectAccess(
  project: ProjectSpec,
  interests: Interests = new Set(),
): Promise<ProjectAccess> {
  return (await adapterFor(project).credential?.checkAccess(project, interests)) ?? { login: null };
}
