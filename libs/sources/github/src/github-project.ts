import { createPrivateKey } from 'node:crypto';
import { z } from 'zod';
import { github } from '#descriptions/github';
import { numberOrDigits, projectFields, repositoryFilters, slugOf, type WithSource } from '#sources/port';

export { keyFor, numberIn, slugOf } from '#sources/port';

export const GITHUB_API = github.api.defaultUrl;

function isPrivateKey(pem: string): boolean {
  try {
    return createPrivateKey(pem).asymmetricKeyType === 'rsa';
  } catch {
    return false;
  }
}

const appSchema = z.strictObject({
  appId: numberOrDigits(z.int().positive()),
  privateKey: z
    .string()
    // An environment variable usually holds the key on one line.
    .overwrite((pem) => pem.replaceAll('\\n', '\n'))
    .refine(isPrivateKey, "must be the App's RSA private key, in PEM form"),
  installationId: numberOrDigits(z.int().positive()).optional().describe('Looked up from the repository when absent.'),
});

export const githubProjectSchema = z
  .strictObject({
    ...projectFields,
    provider: z.literal('github'),
    filters: repositoryFilters,
    app: appSchema.nullish().describe('A GitHub App to act as, instead of a token. Stored like the token.'),
  })
  .refine(({ token, app }) => !(token && app), { path: ['app'], error: 'cannot be given together with a token' });

export type GithubProject = WithSource<z.output<typeof githubProjectSchema>>;

/** Uses the id when it is known, so that no request reaches another repository that has taken the name. */
export function pathOfRepository(project: GithubProject): string {
  const { source } = project;
  return source?.id && !source.isNameOnly ? `/repositories/${source.id}` : `/repos/${slugOf(project)}`;
}
