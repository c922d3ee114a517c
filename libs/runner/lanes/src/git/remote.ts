import type { LaneResult } from '#rules';
import { LaneError, RemoteUnavailable } from '../errors.js';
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
  new RemoteUnavailable(`The remote "${remote}" of "${name}" cannot be read: ${problem}`);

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

/** Fetches into refs of our own, so that the user's remote-tracking branches stay as they are. */
async function download(repository: Repository, ref: string, expected: string, signal: AbortSignal, into: string[]) {
  const { git, remote } = repository;
  return repository.exclusively(async () => {
    if ((await git.commitsOf(...into)).every((commit) => commit === expected)) return expected;
    const refspecs = into.map((ours) => `+${ref}:${ours}`);
    const { code, problem } = await git.attempt([...FETCH, '--refmap=', '--', remote!, ...refspecs], { signal });
    if (code !== 0) throw away(repository, problem);
    return git.commitOf(into[0]!);
  });
}

/** Undefined when there is no remote, or it has no such ref. */
export async function fetchRef(
  repository: Repository,
  ref: string,
  signal: AbortSignal,
  into = refs.fetched(ref),
): Promise<string | undefined> {
  const found = repository.remote && (await lookUp(repository, ref, signal)).commit;
  return found ? download(repository, ref, found, signal, [into]) : undefined;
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
  const ref = `refs/heads/${base.branch}`;
  const into = [refs.fetched(ref), ...(repository.config.base ? [] : [LAST_BASE])];
  repository.fetchedBase = (await download(repository, ref, base.commit, signal, into)) ?? base.commit;
  return { ...base, commit: repository.fetchedBase };
}

/** The base as it was last fetched. */
export async function lastKnownBase({
  config: { base },
  git,
  remote,
  fetchedBase,
}: Repository): Promise<string | undefined> {
  if (!remote) return git.commitOf(base ? `refs/heads/${base}` : 'HEAD');
  return fetchedBase ?? git.commitOf(base ? refs.fetched(`refs/heads/${base}`) : LAST_BASE);
}

/** Makes sure that a result is here. It may have been made by another runner. */
export async function obtain(repository: Repository, result: LaneResult, signal: AbortSignal): Promise<void> {
  const { git, name } = repository;
  if (await git.commitOf(result.commit)) return;
  if (await git.isBranchName(result.branch)) await fetchRef(repository, `refs/heads/${result.branch}`, signal);
  if (await git.commitOf(result.commit)) return;
  throw new LaneError(
    `The result of ${result.ref}, commit ${short(result.commit)} on ${result.branch}, is neither in "${name}" nor on its remote. ` +
      'If another runner made it, have that one push it.',
  );
}
