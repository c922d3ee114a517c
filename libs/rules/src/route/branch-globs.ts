import { Minimatch } from 'minimatch';
import type { Path, Problem } from '../problems.js';
import { ROUTE_LIMITS } from './route-schema.js';

/** Git allows none of these characters in a branch's name, so no name is mistaken for a glob. */
export const isGlob = (name: string) => /[*?[]/.test(name);

const WILDCARDS_ONLY = {
  dot: true,
  nobrace: true,
  nocomment: true,
  noext: true,
  nonegate: true,
  platform: 'linux',
} as const;

/** `*` stays within one part of the name, and `**` as a whole part spans several. Undefined for a plain name. */
export function branchGlob(name: string): ((branch: string) => boolean) | undefined {
  if (!isGlob(name)) return undefined;
  const glob = new Minimatch(name, WILDCARDS_ONLY);
  return (branch) => branch !== '' && glob.match(branch);
}

export function* unusableGlob(name: string, path: Path): Generator<Problem> {
  if (!isGlob(name)) return;
  // Each wildcard multiplies the time that a match can take, and a stranger names the branch.
  if ((name.match(/\*+/g)?.length ?? 0) > ROUTE_LIMITS.wildcards)
    yield { path, message: `may have * or ** at most ${ROUTE_LIMITS.wildcards} times` };
  if (/^\s*!|[{(]/.test(name))
    yield { path, message: 'takes only *, **, ? and [a-z]. List each alternative, and exclude with "none"' };
}
