import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LaneError } from '../errors.js';
import type { Repository } from '../git/repository.js';
import { textOf, type Tree } from '../git/tree.js';

/** Such as git-crypt, transcrypt's `crypt`, git-agecrypt and sops. */
export const ENCRYPTING = /crypt|sops|secret|vault|^age$/i;

/** A clean filter that lets through only what the index has already, so that git takes no plaintext. */
const ONLY_UNCHANGED =
  'f=$(mktemp) && cat >"$f" && if [ "$(git hash-object --no-filters "$f")" = "$(git rev-parse -q --verify :%f)" ]; ' +
  'then cat "$f"; rm "$f"; else rm "$f"; echo %f must be encrypted, and this checkout has no key. >&2; exit 1; fi';

/** The filters, other than Git LFS, that the attributes of a tree and of the clone name. */
export async function filtersOf({ git, gitFolder }: Repository, tree: Tree): Promise<string[]> {
  const texts = [await readFile(join(gitFolder, 'info/attributes'), 'utf8').catch(() => '')];
  for (const { path } of tree.entries)
    if (path === '.gitattributes' || path.endsWith('/.gitattributes')) texts.push(await textOf(git, tree, path));
  const rules = texts.join('\n').replace(/^\s*#.*/gm, '');
  return [...new Set(Array.from(rules.matchAll(/\sfilter=(\S+)/g), ([, name = '']) => name))].filter(
    (name) => name !== 'lfs',
  );
}

/**
 * The runner runs no filter but Git LFS, so a checkout has its files as git stores them. This throws where a person's
 * clone has other files. Otherwise it returns the settings that keep an agent's commits in the stored form.
 */
export async function settingsForFilters(repository: Repository, base: Tree) {
  const settings: Record<string, string> = {};
  const gaps: string[] = [];
  for (const name of await filtersOf(repository, base)) {
    const setting = (key: string) => repository.settings.get(`filter.${name}.${key}`) ?? '';
    const isEncrypting = ENCRYPTING.test(name);
    if (!isEncrypting && !/^(true|yes|on|1)$/i.test(setting('required'))) continue;
    if (setting('process') || !['', 'cat'].includes(setting('smudge')))
      throw new LaneError(
        `"${repository.name}" needs the git filter "${name}" to check out its files, and a lane runs no filter but Git LFS. ` +
          'Give Parallax a clone without that filter, such as one that is not unlocked. Agents then see those files as git stores them.',
      );
    const clean = isEncrypting ? ONLY_UNCHANGED : setting('clean');
    for (const [key, value] of Object.entries({ clean, smudge: 'cat', required: 'true' }))
      settings[`filter.${name}.${key}`] = value;
    if (isEncrypting) gaps.push(`The files that have the git filter "${name}" are encrypted, and cannot be changed.`);
  }
  return { settings, gaps };
}
