import { existsSync } from 'node:fs';
import { mkdir, readFile, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import { expandHome } from '#platform/config';
import { readPlain, remove, writePlain } from '../files.js';
import { OUR_IDENTITY } from '../git/git.js';
import { refs } from '../git/refs.js';
import type { Repository } from '../git/repository.js';
import { configText, lfsFilter, type Setting } from '../git/settings.js';

/** The clone's settings that say how files are stored. None of them names a program or holds a credential. */
const CARRIED = ['filemode', 'symlinks', 'ignorecase', 'precomposeunicode', 'autocrlf', 'eol'].map(
  (name) => `core.${name}`,
);

/** Undefined for the address of a remote helper, which can be a command. An SSH user name is no credential. */
export function withoutCredentials(url: string): string | undefined {
  if (/^[\w+.-]+::/.test(url)) return undefined;
  if (!url.includes('://')) return url;
  const bare = url.replace(/(?<=:\/\/)([^/]*)@/, (_, user: string) =>
    url.startsWith('ssh:') ? `${user.split(':')[0]}@` : '',
  );
  // A password with a slash in it leaves an `@` in what looks like the path.
  return /:\/\/[^/]*\/.*@/.test(bare) ? undefined : bare.replace(/[?#].*/s, '');
}

/** What any repository needs that shares the clone's objects. */
export function formatSettings({ settings }: Repository): Setting[] {
  const format = settings.get('extensions.objectformat');
  const carried = [...CARRIED, 'extensions.objectformat'];
  return [
    ['core.repositoryformatversion', format ? '1' : '0'],
    ['core.bare', 'false'],
    ...[...settings].filter(([name]) => carried.includes(name)),
  ];
}

function remoteSettings({ remote, settings, git }: Repository): Setting[] {
  const url = remote && withoutCredentials(settings.get(`remote.${remote}.url`) ?? '');
  if (!url) return [];
  const partial = [`remote.${remote}.promisor`, `remote.${remote}.partialclonefilter`];
  return [
    [`remote.${remote}.url`, url.startsWith('.') ? resolve(git.folder, url) : url],
    [`remote.${remote}.fetch`, `+refs/heads/*:refs/remotes/${remote}/*`],
    ...[...settings].filter(([name]) => partial.includes(name)),
  ];
}

/** For a checkout and for its submodules. */
function commonSettings(repository: Repository): Setting[] {
  const { settings } = repository;
  const lfs = lfsFilter(settings);
  return [
    ...formatSettings(repository),
    ['core.splitIndex', 'false'],
    ['core.useReplaceRefs', 'false'],
    ['gc.auto', '0'],
    // The key is the runner's alone, which signs the commits afterwards.
    ['commit.gpgSign', 'false'],
    ['maintenance.auto', 'false'],
    ['user.name', settings.get('user.name') || OUR_IDENTITY.GIT_AUTHOR_NAME],
    ['user.email', settings.get('user.email') || OUR_IDENTITY.GIT_AUTHOR_EMAIL],
    ['submodule.active', '.'],
    ...Object.entries(lfs ? { 'filter.lfs.process': lfs, 'filter.lfs.required': 'true' } : {}),
  ];
}

const readIfThere = (path: string) => readFile(path, 'utf8').catch(() => '');

/** The user's own list is in the home folder, which a sandbox hides. */
async function ignoredByUser({ settings, gitFolder }: Repository): Promise<string> {
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git/ignore');
  const personal = expandHome(settings.get('core.excludesfile') ?? usual);
  return `${await readIfThere(personal)}\n${await readIfThere(join(gitFolder, 'info/exclude'))}\n`;
}

/** Makes `gitFolder` borrow the clone's objects, and end its history where a shallow clone's ends. */
export async function borrowObjects(repository: Repository, gitFolder: string, more: string[] = []): Promise<void> {
  const ofSubmodules = [join(repository.submoduleFolder, 'objects')].filter((path) => existsSync(path));
  const lenders = [join(repository.gitFolder, 'objects'), ...ofSubmodules, ...more];
  await mkdir(join(gitFolder, 'refs'), { recursive: true });
  await writePlain(join(gitFolder, 'objects/info/alternates'), `${lenders.join('\n')}\n`);
  const shallow = await readIfThere(join(repository.gitFolder, 'shallow'));
  await (shallow ? writePlain(join(gitFolder, 'shallow'), shallow) : remove(join(gitFolder, 'shallow')));
}

/** Git LFS looks for `lfs/objects` beside each folder that is borrowed from, so a store elsewhere needs a link. */
async function linkLfsStore({ lfsFolder, gitFolder: clone }: Repository, gitFolder: string): Promise<string[]> {
  const link = join(gitFolder, 'borrowed');
  await remove(link);
  if (lfsFolder === join(clone, 'lfs')) return [];
  await mkdir(join(link, 'objects'), { recursive: true });
  await symlink(lfsFolder, join(link, 'lfs'));
  return [join(link, 'objects')];
}

/** Writes the runner's part of a `.git`, which must be new or disarmed. */
export async function writeGitFolder(repository: Repository, gitFolder: string): Promise<void> {
  await borrowObjects(repository, gitFolder, await linkLfsStore(repository, gitFolder));
  await writePlain(
    join(gitFolder, 'config'),
    configText([...commonSettings(repository), ...remoteSettings(repository)]),
  );
  const exclude = join(gitFolder, 'info/exclude');
  if (!existsSync(exclude)) await writePlain(exclude, await ignoredByUser(repository));
}

/** The same for a submodule that is checked out in `folder`. It keeps the `own` settings that the runner has none for. */
export async function writeSubmoduleFolder(
  repository: Repository,
  gitFolder: string,
  { folder, url, own = [] }: { folder: string | undefined; url?: string | undefined; own?: Setting[] },
): Promise<void> {
  await borrowObjects(repository, gitFolder, await linkLfsStore(repository, gitFolder));
  await remove(join(gitFolder, 'shallow'));
  const settings = new Map([...own, ...commonSettings(repository)]);
  const address = url && withoutCredentials(url);
  if (address)
    settings.set('remote.origin.url', address).set('remote.origin.fetch', '+refs/heads/*:refs/remotes/origin/*');
  if (folder) settings.set('core.worktree', relative(gitFolder, folder));
  await writePlain(join(gitFolder, 'config'), configText([...settings]));
}

/** Returns the packed refs by name. Lines that git would refuse are left out. */
export async function packedRefs(gitFolder: string): Promise<Map<string, string>> {
  const text = (await readPlain(join(gitFolder, 'packed-refs'))) ?? '';
  return new Map([...text.matchAll(/^([0-9a-f]{40,64}) (refs\/\S+)$/gm)].map(([, id, name]) => [name!, id!]));
}

export const writePackedRefs = (gitFolder: string, packed: Map<string, string>) =>
  writePlain(join(gitFolder, 'packed-refs'), [...packed].map(([name, id]) => `${id} ${name}\n`).join(''));

export async function readRef(gitFolder: string, name: string): Promise<string | undefined> {
  const loose = /^[0-9a-f]{40,64}$/m.exec((await readPlain(join(gitFolder, name))) ?? '')?.[0];
  return loose ?? (await packedRefs(gitFolder)).get(name);
}

/** The clone's tags, and its base as last fetched, by the names that they have in an ordinary clone. */
async function refsToLend({ git, remote, config }: Repository): Promise<Map<string, string>> {
  const fetched = refs.fetched('refs/heads/');
  const patterns = ['refs/tags', remote ? `${fetched}*` : 'refs/heads'];
  const lent = new Map<string, string>();
  for (const line of await git.lines(['for-each-ref', '--format=%(objectname) %(refname) %(HEAD)', ...patterns])) {
    const [id = '', name = '', mark] = line.split(' ');
    if (name.startsWith(fetched)) {
      const branch = decodeURIComponent(name.slice(fetched.length));
      if (branch.startsWith('parallax/')) continue;
      lent.set(`refs/heads/${branch}`, id).set(`refs/remotes/${remote}/${branch}`, id);
    } else if (name.startsWith('refs/tags/') || (config.base ? name === `refs/heads/${config.base}` : mark === '*'))
      lent.set(name, id);
  }
  return lent;
}

/**
 * Gives a new or disarmed `.git` the clone's tags and base. The clone keeps the base and `commits` under `pins`, so that
 * its `git gc` never deletes what is borrowed.
 */
export async function lendRefs(repository: Repository, gitFolder: string, pins: string, commits: string[]) {
  const lent = await refsToLend(repository);
  const isTag = (name: string) => name.startsWith('refs/tags/');
  await repository.pin(pins, [...commits, ...[...lent].flatMap(([name, id]) => (isTag(name) ? [] : id))]);
  const head = await readPlain(join(gitFolder, 'HEAD'));
  const all = new Map([...(await packedRefs(gitFolder))].filter(([name]) => !isTag(name)));
  for (const [name, id] of lent) {
    // Moving the branch that is checked out would show as changes that nobody made.
    if (head !== `ref: ${name}\n` || !all.has(name)) all.set(name, id);
    if (name.startsWith('refs/remotes/')) await remove(join(gitFolder, name));
  }
  await writePackedRefs(gitFolder, all);
}

/** Sets the index and the files to `commit`. Git reads the clone's config for it. */
export async function readTree(repository: Repository, folder: string, commit: string) {
  const env = { ...repository.safeDrivers, GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(folder, '.git/index') };
  await repository.git.run(['read-tree', '--reset', '-u', commit], { env });
}

/** Makes a repository of its own in a folder that does not exist yet: on the ref `branch`, or else detached. */
export async function makeRepository(
  repository: Repository,
  folder: string,
  { commit, pins, branch }: { commit: string; pins: string; branch?: string },
): Promise<void> {
  const gitFolder = join(folder, '.git');
  await writeGitFolder(repository, gitFolder);
  await writePlain(join(gitFolder, 'HEAD'), branch ? `ref: ${branch}\n` : `${commit}\n`);
  if (branch) await writePlain(join(gitFolder, branch), `${commit}\n`);
  await lendRefs(repository, gitFolder, pins, [commit]);
  await readTree(repository, folder, commit);
}
