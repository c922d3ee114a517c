import type { LaneResult } from '#rules';
import { LaneError, RemoteAway } from '../errors.js';
import { short } from '../words.js';
import { refs } from './refs.js';
import type { Repository } from './repository.js';

const LISTING_MS = 60_000;

export const FETCH = [
  'fetch',
  '--quiet',
  '--no-tags',
  '--no-prune',
  '--no-write-fetch-head',
  '--no-recurse-submodules',
];

export interface Base {
  branch: string;
  commit: string;
}

/** Where our copy of the remote's default branch is kept, for a look without the network. */
const LAST_BASE = refs.fetched('HEAD');

const away = ({ name, remote }: Repository, problem: string) =>
  new RemoteAway(`The remote "${remote}" of "${name}" cannot be read: ${problem}`);

/** Tells a remote that is away from one that lacks the ref, which a failed fetch does not. */
export async function lookUp(repository: Repository, ref: string, signal: AbortSignal) {
  const args = ['ls-remote', '--symref', '--', repository.remote!, ref];
  const { code, stdout, problem } = await repository.git.attempt(args, { signal, timeoutMs: LISTING_MS });
  if (code !== 0) throw away(repository, problem);
  const values = stdout.split('\n').flatMap((line) => (line.endsWith(`\t${ref}`) ? line.split('\t', 1) : []));
  return {
    commit: values.find((value) => !value.startsWith('ref: ')),
    branch: values.find((value) => value.startsWith('ref: '))?.replace('ref: refs/heads/', ''),
  };
}

/** Into a ref of our own, so the user's remote-tracking branches stay as they are. */
async function download(
  repository: Repository,
  ref: string,
  expected: string,
  signal: AbortSignal,
  ours = refs.fetched(ref),
) {
  const { git, remote } = repository;
  return repository.exclusively(async () => {
    if ((await git.commitOf(ours)) === expected) return expected;
    const { code, problem } = await git.attempt([...FETCH, '--refmap=', '--', remote!, `+${ref}:${ours}`], { signal });
    if (code !== 0) throw away(repository, problem);
    return git.commitOf(ours);
  });
}

/** Undefined when there is no remote, or it has no such ref. */
export async function fetchRef(
  repository: Repository,
  ref: string,
  signal: AbortSignal,
  into?: string,
): Promise<string | undefined> {
  const found = repository.remote && (await lookUp(repository, ref, signal)).commit;
  return found ? download(repository, ref, found, signal, into) : undefined;
}

async function checkedOutBranch({ git, name }: Repository): Promise<string> {
  const head = await git.ask(['symbolic-ref', '--quiet', 'HEAD']);
  if (!head) throw new LaneError(`"${name}" has no default branch, and is on none. Give it a base in the config.`);
  return head.replace('refs/heads/', '');
}

/** Asks the remote, if there is one, and writes nothing. */
export async function findBase(repository: Repository, signal: AbortSignal): Promise<Base> {
  const { config, git, name, remote } = repository;
  const head = remote && !config.base ? await lookUp(repository, 'HEAD', signal) : undefined;
  if (head?.branch && head.commit) return { branch: head.branch, commit: head.commit };
  const branch = config.base ?? (await checkedOutBranch(repository));
  const ref = `refs/heads/${branch}`;
  const commit = remote ? (await lookUp(repository, ref, signal)).commit : await git.commitOf(ref);
  if (commit) return { branch, commit };
  const place = remote ? `The remote "${remote}" of "${name}"` : `The repository "${name}"`;
  throw new LaneError(`${place} has no branch "${branch}" to start from.`);
}

export async function fetchBase(repository: Repository, signal: AbortSignal): Promise<Base> {
  const base = await findBase(repository, signal);
  if (!repository.remote) return base;
  const commit = (await download(repository, `refs/heads/${base.branch}`, base.commit, signal)) ?? base.commit;
  if (!repository.config.base) await repository.updateRefs(`update ${LAST_BASE} ${commit}`);
  return { ...base, commit };
}

/** The base as it was last fetched. */
export function lastKnownBase({ config: { base }, git, remote }: Repository): Promise<string | undefined> {
  if (!remote) return git.commitOf(base ? `refs/heads/${base}` : 'HEAD');
  return git.commitOf(base ? refs.fetched(`refs/heads/${base}`) : LAST_BASE);
}

/** Makes sure that a result is here. It may have been made by another runner. */
export async function obtain(repository: Repository, result: LaneResult, signal: AbortSignal): Promise<void> {
  const { git, name } = repository;
  if (await git.commitOf(result.commit)) return;
  const ref = `refs/heads/${result.branch}`;
  if ((await git.ask(['check-ref-format', ref])) !== undefined) await fetchRef(repository, ref, signal);
  if (await git.commitOf(result.commit)) return;
  throw new LaneError(
    `The result of ${result.ref}, commit ${short(result.commit)} on ${result.branch}, is neither in "${name}" nor on its remote. ` +
      'If another runner made it, have that one push it.',
  );
}
