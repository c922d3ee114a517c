import { z } from 'zod';
import { serverOf, sourcesWith } from '#descriptions';

export const siteSchema = z.object({
  provider: z.string().optional(),
  bases: z.array(z.string()).describe('What precedes `owner/repo` in its URLs, such as `ssh://git.example.com:2222`.'),
});

/** The server that a repository is on. */
export type Site = z.output<typeof siteSchema>;

/** What a clone says of the repository that it is a clone of. */
export interface Clone {
  /** Its `owner/repo`, as far as that is known. */
  source?: string | null | undefined;
  /** Its remote's URL, as `plainRemote` gives it. */
  remote?: string | undefined;
  /** Set when the runner's config states `source`, under this provider's name. */
  provider?: string | undefined;
}

const HOST = String.raw`(?<hostname>[\w.-]+|\[[\da-f:]+\])`;
const URL_FORM = new RegExp(
  String.raw`^(?:git\+)?(?<scheme>https?|ssh|git)://(?:[^/]*@)?${HOST}(?::(?<port>\d*))?/(?<path>.*)$`,
  'i',
);
const SCP_FORM = new RegExp(String.raw`^(?:[^/:@]+@)?${HOST}:(?!//)(?<path>.*)$`, 'i');

const USUAL_PORTS: Record<string, string> = { http: '80', https: '443', ssh: '22' };

function parse(url: string) {
  const groups = (URL_FORM.exec(url.trim()) ?? SCP_FORM.exec(url.trim()))?.groups;
  if (!groups) return undefined;
  const [scheme, hostname] = [(groups.scheme ?? 'ssh').toLowerCase(), groups.hostname!.toLowerCase()];
  const port = groups.port && groups.port !== USUAL_PORTS[scheme] ? `:${groups.port}` : '';
  const segments = groups
    .path!.replace(/\.git\/?$/i, '')
    .split('/')
    .filter(Boolean);
  if (!segments.every((segment) => /^[\w.~-]+$/.test(segment))) return undefined;
  return { origin: `${scheme}://${hostname}${port}`, hostname, segments };
}

/** A remote's URL in one form, without its user name, password and `.git`. Undefined unless it can name an `owner/repo`. */
export function plainRemote(url: string): string | undefined {
  const parsed = parse(url);
  return parsed && parsed.segments.length > 1 ? [parsed.origin, ...parsed.segments].join('/') : undefined;
}

/** The end of a path or URL, with as many parts as `like` has. */
export const lastPartsOf = (path: string, like = 'owner/repo') =>
  path.split('/').slice(-like.split('/').length).join('/');

export const endsInName = (path: string, slug: string) => lastPartsOf(path, slug).toLowerCase() === slug.toLowerCase();

/** What precedes the repository's name in a URL of it. */
export function baseOf(url: string, slug: string): string | undefined {
  const parsed = parse(url);
  return parsed && [parsed.origin, ...parsed.segments.slice(0, -slug.split('/').length)].join('/').toLowerCase();
}

export function isCloneOf({ source, remote, provider }: Clone, slug: string): boolean {
  return endsInName((provider ? source : (remote ?? source)) ?? '', slug);
}

/** A longer path may be a sub-path and a name, or just a folder on a plain git server. */
export function hasCertainName({ source, remote, provider }: Clone): boolean {
  return !!source && (!!provider || !remote || parse(remote)?.segments.length === 2);
}

export const CLOSENESS = { none: 0, sameHostname: 1, sameBase: 2, stated: 3 };

/** How well a clone fits a site. An unknown hostname rules nothing out, since it may be an ssh alias or a proxy. */
export function closeness({ remote = '', provider }: Clone, site: Site, slug: string): number {
  const hostname = parse(remote)?.hostname;
  const stated = provider && provider === site.provider ? CLOSENESS.stated : CLOSENESS.none;
  if (site.bases.includes(baseOf(remote, slug) ?? '')) return stated + CLOSENESS.sameBase;
  const isSameHostname = !!hostname && site.bases.some((base) => parse(`${base}/`)?.hostname === hostname);
  return stated + (isSameHostname ? CLOSENESS.sameHostname : CLOSENESS.none);
}

/** A remote on one provider's public service is never that of another provider's repository. */
function publicSitesBeside({ provider: own }: Site): Site[] {
  const others = sourcesWith('code').filter(({ provider, api }) => provider !== own && api?.defaultUrl);
  return others.map(({ provider }) => ({ bases: [`https://${serverOf({ provider })}`] }));
}

/** Whether the clone is rather of a repository with the same name on another server. */
export function isOfAnotherSite(clone: Clone, site: Site, slug: string, others: readonly Site[] = []): boolean {
  const own = closeness(clone, site, slug);
  return [...others, ...publicSitesBeside(site)].some((other) => closeness(clone, other, slug) > own);
}

/** Those of several repositories with one name that the clone fits best. */
export function closestTo<Known extends { slug: string; site?: Site }>(clone: Clone, known: Known[]): Known[] {
  const sites = known.flatMap(({ site }) => site ?? []);
  return known.filter(({ slug, site }) => !site || !isOfAnotherSite(clone, site, slug, sites));
}
