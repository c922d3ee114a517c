import { resolve } from 'node:path';
import { expandHome } from '#platform/config';
import { LaneError } from '../errors.js';
import type { Job } from '../job.js';
import { OUR_IDENTITY } from './git.js';
import { refs } from './refs.js';
import type { Repository } from './repository.js';

/** A key that waits for a passphrase or a touch would wait for ever. */
const SIGNING_MS = 60_000;

const FIELDS = ['%T', '%an', '%ae', '%ad', '%cn', '%ce', '%cd', '%B'].join('%x00');

const signsCommits = ({ settings }: Repository) => !/^(false|no|off|0|)$/i.test(settings.get('commit.gpgsign') ?? '');

/** A host accepts a signature only from the committer, so the committer is the key's owner. */
function signerOf({ settings }: Repository) {
  return {
    GIT_COMMITTER_NAME: settings.get('user.name') || OUR_IDENTITY.GIT_COMMITTER_NAME,
    GIT_COMMITTER_EMAIL: settings.get('user.email') || OUR_IDENTITY.GIT_COMMITTER_EMAIL,
  };
}

/** Git runs in the user's clone, outside every sandbox, and takes the key and the program from the user's config. */
async function commitSigned({ repository, signal }: Job, args: string[], input: string, env = {}): Promise<string> {
  const options = { input, signal, timeoutMs: SIGNING_MS, env: { ...env, ...signerOf(repository) } };
  const sign = ['-c', 'i18n.commitEncoding=UTF-8', 'commit-tree', '-S', ...args];
  const { code, stdout, problem } = await repository.git.attempt(sign, options);
  if (code === 0) return stdout.trim();
  throw new LaneError(`"${repository.name}" has commit.gpgsign, and the runner cannot sign with its key: ${problem}`);
}

/** The file of the clone's SSH key, and its private half if the config names the public one. */
export function keyFilesOf(repository: Repository): string[] {
  const { settings, git } = repository;
  const key = settings.get('gpg.format') === 'ssh' && settings.get('user.signingkey');
  if (!key) return [];
  const path = resolve(git.folder, expandHome(key));
  return [path, path.replace(/\.pub$/, '')];
}

export async function assertCanSign(job: Job, commit: string): Promise<void> {
  if (signsCommits(job.repository)) await commitSigned(job, [`${commit}^{tree}`], 'A trial of the key\n');
}

/** The commit that took the place of `commit` when it was signed, or else `commit` itself. */
export async function signedFormOf(repository: Repository, key: string, commit: string): Promise<string> {
  return (signsCommits(repository) && (await repository.git.commitOf(`${refs.signed(key)}/${commit}`))) || commit;
}

/** The authors of those commits in `range` that the runner has signed. */
async function authorsSignedFor({ git }: Repository, range: string[]): Promise<string[]> {
  const signed = new Set(await git.lines(['for-each-ref', '--format=%(objectname)', `${refs.signed('*')}/*`]));
  const commits = (await git.lines(['log', '--format=%H %ae', ...range])).map((line) => line.split(' '));
  return commits.flatMap(([id = '', author = '']) => (signed.has(id) ? author : []));
}

/**
 * If the clone signs its commits, returns a copy of `tip` in which ours are signed, and otherwise `tip`. Commits that
 * `known` or the remote has stay as they are, and another author's commit is never signed. Signing the same commits again
 * gives the same copy. `copiesOf` names the tip from which the runner itself has copied the commits.
 */
export async function signOwnCommits(job: Job, tip: string, known: string[], { copiesOf = '' } = {}): Promise<string> {
  const { repository, order } = job;
  if (!signsCommits(repository)) return tip;
  const { git } = repository;
  const { key } = order;
  const remote = [refs.fetched('*'), refs.pushed('*'), `${refs.about(key)}/remote/*`].map((glob) => `--glob=${glob}`);
  const ours = [signerOf(repository).GIT_COMMITTER_EMAIL, OUR_IDENTITY.GIT_AUTHOR_EMAIL];
  if (copiesOf) ours.push(...(await authorsSignedFor(repository, [copiesOf, '--not', tip, '--'])));

  const copies = new Map<string, string>();
  const list = ['rev-list', '--reverse', '--topo-order', '--parents', tip, '--not', ...known, ...remote, '--'];
  for (const line of await git.lines(list)) {
    const [id = '', ...oldParents] = line.split(' ');
    const parents = oldParents.map((parent) => copies.get(parent) ?? parent);
    const show = ['log', '-1', '--date=raw', '--encoding=UTF-8', `--format=${FIELDS}`, id, '--'];
    const [tree = '', name = '', author = '', date, committerName = '', committer = '', committerDate, message = ''] = (
      await git.run(show)
    ).split('\0');
    // An agent may have an identity of its own, and is then both the author and the committer.
    const isOurs = ours.includes(author) || author === committer;
    const [header = ''] = (await git.run(['cat-file', 'commit', id])).split('\n\n', 1);
    if (parents.join() === oldParents.join() && (!isOurs || /^gpgsig/m.test(header))) continue;

    const args = [...parents.flatMap((parent) => ['-p', parent]), tree];
    const env = {
      GIT_AUTHOR_NAME: name,
      GIT_AUTHOR_EMAIL: author,
      GIT_AUTHOR_DATE: `@${date}`,
      GIT_COMMITTER_NAME: committerName,
      GIT_COMMITTER_EMAIL: committer,
      GIT_COMMITTER_DATE: `@${committerDate}`,
    };
    const record = `${refs.signed(key)}/${id}`;
    const copy = isOurs
      ? ((await git.commitOf(record)) ?? (await commitSigned(job, args, message, env)))
      : await git.run(['commit-tree', ...args], { input: message, env });
    if (isOurs && !order.integration) await repository.updateRefs(`update ${record} ${copy}`);
    copies.set(id, copy);
  }
  return copies.get(tip) ?? tip;
}
