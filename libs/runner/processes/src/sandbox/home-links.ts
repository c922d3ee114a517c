import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { shellWord } from '#rules';
import { isWithin, linksOnTheWayTo, outermost, realPathOf } from './paths.js';

/**
 * A coding CLI must be able to write in these folders. So when one is granted for reading, the agent keeps a folder of its
 * own, and only the settings are linked into it.
 */
const SETTINGS_IN: Record<string, RegExp> = {
  '.claude': /\.(md|sh)$|^(settings\.json|agents|commands|hooks|output-styles|plugins|rules|skills)$/,
  '.codex': /\.(md|toml)$|^(agents|prompts|rules|skills)$/,
  '.config/opencode': /^(?!\.gitignore$)/,
};

/** The paths that stand for a read-only one. A folder above a CLI's own is taken apart in the same way. */
function partsOf(path: string, usersHome: string): string[] {
  const name = relative(usersHome, path);
  const isShared = Object.keys(SETTINGS_IN).some((folder) => isWithin(folder, name));
  if (!isShared || !statSync(path).isDirectory()) return [path];
  return readdirSync(path)
    .filter((entry) => SETTINGS_IN[name]?.test(entry) !== false && existsSync(join(path, entry)))
    .flatMap((entry) => partsOf(join(path, entry), usersHome));
}

/** A folder that is in the way was made before the grant, and is kept beside the link. */
function linking(target: string, link: string): string {
  const [to, at, parent] = [target, link, dirname(link)].map(shellWord);
  return `[ ${at} -ef ${to} ] || { mkdir -p ${parent}; [ -L ${at} ] || [ ! -d ${at} ] || mv ${at} ${at}.$$; ln -sfn ${to} ${at}; }`;
}

/** Every link that this home has ever had, outermost first. The list is beside the home, where no process can write. */
function withEarlierLinks(home: string, names: string[]): string[] {
  const file = `${home}.links`;
  const earlier = existsSync(file) ? readFileSync(file, 'utf8').split('\0').filter(Boolean) : [];
  const added = names.filter((name) => !earlier.includes(name));
  if (added.length) writeFileSync(file, added.map((name) => `\0${name}`).join(''), { flag: 'a' });
  return [...earlier, ...added].sort();
}

/**
 * The sandbox shows only the place that a link leads to, so the shell that this returns makes the links themselves again.
 * Version managers and dotfiles use such links.
 */
export function restoredLinks(paths: string[], isMissing: (link: string) => boolean): string[] {
  return [...new Map(paths.flatMap(linksOnTheWayTo))]
    .filter(([link]) => isMissing(link))
    .map(([link, target]) => [link, dirname(link), target].map(shellWord))
    .map(([link, parent, target]) => `[ -e ${link} ] || { mkdir -p ${parent}; ln -sn -- ${target} ${link}; }`);
}

export interface Shown {
  readOnly: string[];
  writable: string[];
  /** The agent's own login, and where in a home folder its program looks for it. */
  login: { file: string; name: string } | undefined;
}

/**
 * A confined process has a home folder of its own, so what it may use of the user's is linked into that. Returns the shell
 * that makes the links.
 */
export function homeLinks(home: string, usersHome: string, { readOnly, writable, login }: Shown): string[] {
  const inHome = (paths: string[]) =>
    paths.filter((path) => path !== usersHome && isWithin(path, usersHome) && existsSync(path));
  const paths = outermost([...inHome(readOnly).flatMap((path) => partsOf(path, usersHome)), ...inHome(writable)]);
  const links = new Map(paths.map((path) => [relative(usersHome, path), realPathOf(path) ?? path]));
  // Whatever is done at such a name would be done to the user's own files.
  const isUsers = (name: string) => [...links.keys()].some((linked) => isWithin(name, linked));

  // A link whose grant was taken back leads nowhere, and would keep a program from making its own file there.
  const stale = withEarlierLinks(home, [...links.keys()]).filter((name) => !isUsers(name));
  if (login && !isUsers(login.name)) links.set(login.name, login.file);
  return [
    ...stale
      .filter((name) => !links.has(name))
      .map((name) => shellWord(join(home, name)))
      .map((link) => `[ ! -L ${link} ] || rm -f ${link}`),
    ...[...links].map(([name, target]) => linking(target, join(home, name))),
  ];
}
