import { createPrivateKey } from 'node:crypto';
import { z } from 'zod';
import { numberOrDigits, projectFields, hasName, isSameName, type WithSource } from '#sources/port';

export const GITHUB_API = 'https://api.github.com';

/** The host that people know it by, such as `github.com`. */
export const githubHostOf = (apiUrl: string | null | undefined) =>
  new URL(apiUrl ?? GITHUB_API).host.replace(/^api\./, '');

const nameOf = (what: string) =>
  z
    .string()
    .trim()
    .max(100)
    .regex(/^(?!\.+$)[\w.-]+$/, `must be the ${what}'s name alone, as in github.com/OWNER/REPO`);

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
    filters: z.strictObject({
      owner: nameOf('owner'),
      repo: nameOf('repository'),
      state: z.enum(['open', 'closed', 'all']).optional().describe('Route only issues in this state.'),
      labels: z.array(z.string().min(1).max(200)).max(100).optional().describe('Route only issues with all of these.'),
    }),
    app: appSchema.nullish().describe('A GitHub App to act as, instead of a token. Stored like the token.'),
  })
  .refine(({ token, app }) => !(token && app), { path: ['app'], error: 'cannot be given together with a token' });

export type GithubProject = WithSource<z.output<typeof githubProjectSchema>>;

export const writtenSlugOf = ({ filters }: GithubProject) => `${filters.owner}/${filters.repo}`;

/** The repository's present name, in the project's own spelling where only the case differs. */
export function slugOf(project: GithubProject): string {
  const written = writtenSlugOf(project);
  return !project.source || isSameName(project.source.name, written) ? written : project.source.name;
}

export function isNameOf(project: GithubProject, slug: string): boolean {
  return project.source ? hasName(project.source, slug) : isSameName(writtenSlugOf(project), slug);
}

/** Uses the id when it is known, so that no request reaches another repository that has taken the name. */
export function pathOfRepository(project: GithubProject): string {
  const { source } = project;
  return source?.id && !source.isNameOnly ? `/repositories/${source.id}` : `/repos/${slugOf(project)}`;
}

/** An item's key survives a rename or a change of case of its repository, so the item is never taken for a new one. */
export function keyFor(project: GithubProject, number: number): string {
  return `${project.source?.keyPrefix ?? slugOf(project).toLowerCase()}#${number}`;
}

export function numberIn(key: string): number {
  return Number(key.slice(key.lastIndexOf('#') + 1));
}
