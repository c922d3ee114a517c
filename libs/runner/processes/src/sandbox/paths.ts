import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';

/** As many as Linux follows for one path. */
const MOST_LINKS = 40;

export const isWithin = (path: string, folder: string) =>
  path === folder || path.startsWith(`${folder.replace(/\/$/, '')}/`);

/** Undefined when there is nothing at that path. */
export function realPathOf(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** Each link that is followed on the way to a path that is there, by its real place, with the link's text. */
export function linksOnTheWayTo(path: string): [link: string, target: string][] {
  if ((realPathOf(path) ?? path) === path) return [];
  const links: [string, string][] = [];
  const names = path.split('/');
  for (let folder = '/'; names.length && links.length < MOST_LINKS;) {
    const next = join(folder, names.shift()!);
    if (lstatSync(next, { throwIfNoEntry: false })?.isSymbolicLink()) {
      const target = readlinkSync(next);
      links.push([next, target]);
      names.unshift(...target.split('/'));
      if (isAbsolute(target)) folder = '/';
    } else folder = next;
  }
  return links;
}

/** Without repeats, and without those that lie within another. */
export const outermost = (paths: string[]) =>
  [...new Set(paths)].filter((path, _, all) => !all.some((other) => other !== path && isWithin(path, other)));
