import { resolve } from 'node:path';
import type { Git } from '../git/git.js';
import type { Repository } from '../git/repository.js';
import { parseConfig, type Settings } from '../git/settings.js';
import { submodulesOf, textOf, type Tree } from '../git/tree.js';

/** Where a repository comes from, as the base or the user says. No agent or stranger has a say in it. */
export interface Source {
  url: string;
  /** Whether the URL may be a path on this machine. */
  mayBeLocal: boolean;
  /** Where the user's clone has it checked out, if it does. */
  checkout: string;
  /** The commit of it that the base has. */
  commit: string;
  /** The user, or `.gitmodules`, has asked that it be left empty. */
  isSkipped: boolean;
}

const ACCESS = /^(credential|http|url|ssh|protocol)\.|^core\.(sshcommand|gitproxy)$/;

/** The settings in the clone's own config that say how a remote is reached, for git calls in another repository. */
export const accessSettings = ({ localSettings }: Repository) => localSettings.filter(([name]) => ACCESS.test(name));

/** The names of the submodules that the settings of a `.gitmodules` declare, by path. */
export const submoduleNamesIn = (declared: Settings) =>
  new Map(
    [...declared].flatMap(([key, path]) => {
      const name = /^submodule\.(.+)\.path$/s.exec(key)?.[1];
      return name ? [[path, name]] : [];
    }),
  );

const isLocal = (url: string) => url.startsWith('file://') || !/^[^/]+:/.test(url);

/** As git reads a submodule's URL: one that begins with `./` or `../` is relative to its superproject's. */
export function resolveUrl(url: string, parent: string): string {
  let [rest, from, separator] = [url, parent.replace(/\/+$/, ''), '/'];
  if (!/^\.\.?\//.test(url)) return url;
  for (let step; (step = /^\.\.?\//.exec(rest)?.[0]); rest = rest.slice(step.length)) {
    if (step === './') continue;
    const end = Math.max(from.lastIndexOf('/'), from.includes('/') ? -1 : from.lastIndexOf(':'), 0);
    [from, separator] = [from.slice(0, end), from[end] ?? '/'];
  }
  return `${from}${separator}${rest}`;
}

export function sourceOfClone({ git, remote, settings }: Repository, base: Tree): Source {
  const url = (remote && settings.get(`remote.${remote}.url`)) || git.folder;
  const whole = url.startsWith('.') ? resolve(git.folder, url) : url;
  return { url: whole, mayBeLocal: true, checkout: git.folder, commit: base.commit, isSkipped: false };
}

/** By path, for each submodule of `tree`, which is `parent.commit`. At the top, the clone's config comes before `.gitmodules`. */
export async function sourcesIn(repository: Repository, git: Git, tree: Tree, parent: Source) {
  const declared = await parseConfig(git, await textOf(git, tree, '.gitmodules'));
  const isTop = parent.checkout === repository.git.folder;
  const sources = new Map<string, Source>();
  for (const [path, name] of submoduleNamesIn(declared)) {
    const setting = (field: string) =>
      (isTop ? repository.settings.get(`submodule.${name}.${field}`) : undefined) ??
      declared.get(`submodule.${name}.${field}`);
    const [url, link] = [setting('url'), submodulesOf(tree).find((entry) => entry.path === path)];
    if (!url || !link) continue;
    sources.set(path, {
      url: resolveUrl(url, parent.url),
      // A submodule from elsewhere is a third party's, and must not name a repository on this machine.
      mayBeLocal: isTop || isLocal(parent.url),
      checkout: resolve(parent.checkout, path),
      commit: link.id,
      isSkipped: setting('update') === 'none' || setting('active') === 'false',
    });
  }
  return sources;
}
