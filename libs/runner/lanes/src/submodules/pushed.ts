import { FixableError, LaneError } from '../errors.js';
import { lastKnownBase } from '../git/remote.js';
import type { Repository } from '../git/repository.js';
import { parseSettings, withSettings } from '../git/settings.js';
import { withFolder, type Job } from '../job.js';
import { short } from '../words.js';
import { accessSettings, resolveUrl, submoduleNamesIn } from './sources.js';

/** A raw line of `git diff-tree -z -c` whose result is a submodule's commit. */
const GITLINK = /^:+(?:\d{6} )+160000 (?:[0-9a-f]{40,64} )+([0-9a-f]{40,64}) [A-Z]+$/;

interface Gitlink {
  path: string;
  id: string;
  /** The commit that has it. */
  commit: string;
}

/** By path. */
async function submodulesAt({ git }: Repository, commit: string | undefined) {
  const listing =
    commit && (await git.attempt(['config', '-z', '--no-includes', `--blob=${commit}:.gitmodules`, '-l']));
  const settings = parseSettings(listing ? listing.stdout : '');
  const names = [...submoduleNamesIn(settings)];
  return new Map(names.map(([path, name]) => [path, { name, url: settings.get(`submodule.${name}.url`) }]));
}

/** The submodule commits that `commit` brings, and those whose address it changes. */
async function gitlinksOf(repository: Repository, commit: string): Promise<Gitlink[]> {
  const { git } = repository;
  const diff = ['diff-tree', '-r', '-z', '-c', '--root', '--no-renames', '--no-commit-id', '--ignore-submodules=none'];
  const fields = await git.lines([...diff, commit]);
  const links = fields.flatMap((field, index) => {
    const id = index % 2 === 0 && GITLINK.exec(field)?.[1];
    return id ? { path: fields[index + 1]!, id, commit } : [];
  });
  if (!fields.includes('.gitmodules')) return links;
  const [before, after] = [await submodulesAt(repository, `${commit}^`), await submodulesAt(repository, commit)];
  for (const [path, { url }] of before) {
    if (after.get(path)?.url === url) continue;
    const id = /^160000 commit (\w+)/.exec(await git.run(['--literal-pathspecs', 'ls-tree', commit, '--', path]))?.[1];
    if (id) links.push({ path, id, commit });
  }
  return links;
}

/** Every commit that a clone of `url` gets. */
async function commitsAt(job: Job, url: string, path: string): Promise<Set<string>> {
  const { repository, signal } = job;
  const env = withSettings(accessSettings(repository));
  return withFolder(job, async (folder) => {
    const clone = ['clone', '--quiet', '--bare', '--template=', '--filter=tree:0', '--', url, folder];
    const { code, problem } = await repository.git.attempt(clone, { env, signal });
    if (code !== 0) throw new LaneError(`The remote of the submodule ${path} cannot be read: ${problem}`);
    return new Set(await repository.git.at(folder, { GIT_DIR: folder }).lines(['rev-list', '--all'], { signal }));
  });
}

/**
 * Throws unless a fresh clone could fetch each submodule commit that the commits of `range` bring. Only an address that
 * the base branch or the user's own git config has is ever asked, since the runner asks with the user's credentials.
 * `replaced` are the commits that the push takes off the remote. What they had already is not checked again.
 */
export async function assertSubmodulesArePushed(job: Job, range: string[], replaced: string[] | undefined) {
  const { repository } = job;
  const { git, settings } = repository;
  const whole = (url: string) => resolveUrl(url, settings.get(`remote.${repository.remote}.url`)!);
  const linksIn = async (commits: string[]) => {
    const links = [];
    for (const commit of await git.lines(['rev-list', ...commits]))
      for (const link of await gitlinksOf(repository, commit)) {
        const entry = (await submodulesAt(repository, commit)).get(link.path);
        links.push({ ...link, name: entry?.name, url: entry?.url && whole(entry.url) });
      }
    return links;
  };
  const links = await linksIn(range);
  if (!links.length) return;
  const old = replaced ? await linksIn(replaced) : [];
  const ofBase = [...(await submodulesAt(repository, await lastKnownBase(repository))).values()];
  const ofUser = [...settings].flatMap(([name, url]) => (/^submodule\..+\.url$/.test(name) ? url : []));
  const trusted = [...ofBase.flatMap(({ url }) => (url ? whole(url) : [])), ...ofUser];

  const commits = new Map<string, Set<string>>();
  for (const { path, id, commit, name, url } of links) {
    if (old.some((link) => link.path === path && link.id === id && link.url === url)) continue;
    const what = `Commit ${short(commit)} sets the submodule ${path} to ${short(id)}`;
    if (!url)
      throw new FixableError(`${what}, and .gitmodules has no address for it. Rewrite the branch without that.`);
    if (!trusted.includes(url))
      throw new LaneError(
        `${what}, at an address that the base branch does not have, so Parallax does not ask it. ` +
          `If the address in .gitmodules is right, set submodule.${name}.url to it in your clone's git config.`,
      );
    if (!commits.has(url)) commits.set(url, await commitsAt(job, url, path));
    if (!commits.get(url)!.has(id))
      throw new FixableError(
        `${what}, which no branch or tag of the submodule's remote has. Rewrite the branch to use a commit that is there.`,
      );
  }
}
