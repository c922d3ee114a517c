import { randomUUID } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { join } from 'node:path';
import { maskSecrets } from '#rules';
import { LaneError } from '../errors.js';
import { remove } from '../files.js';
import { lfsPath, type Pointer } from '../git/lfs.js';
import { lastKnownBase } from '../git/remote.js';
import type { Repository } from '../git/repository.js';
import { treeOf } from '../git/tree.js';
import { ENCRYPTING, filtersOf } from '../preparation/filters.js';
import { namedPaths } from '../preparation/named-files.js';
import { listed, short } from '../words.js';

async function encryptedAmong({ git, gitFolder }: Repository, base: string, paths: string[]): Promise<string[]> {
  const env = { GIT_INDEX_FILE: join(gitFolder, `parallax-index-${randomUUID()}`) };
  try {
    await git.run(['read-tree', base], { env });
    const input = paths.join('\0');
    const fields = await git.lines(['check-attr', '--cached', '-z', '--stdin', 'filter'], { env, input });
    return fields.filter((_, index) => index % 3 === 0 && ENCRYPTING.test(fields[index + 2] ?? ''));
  } finally {
    await remove(env.GIT_INDEX_FILE);
  }
}

/** Throws if a commit in `range` holds a file that was copied from the clone, or writes one that the base keeps encrypted. */
async function assertNoPrivateFiles(repository: Repository, range: string[]): Promise<void> {
  const { git } = repository;
  const commit = await lastKnownBase(repository);
  if (!commit) return;
  const base = await treeOf(git, commit);
  const named = await namedPaths(repository, base);
  const hasEncryption = (await filtersOf(repository, base)).some((name) => ENCRYPTING.test(name));
  if (!named.length && !hasEncryption) return;
  const log = ['log', '-z', '--format=', '--name-only', '--no-renames', '--diff-filter=d', '-c'];
  const written = [...new Set(await git.lines([...log, ...range]))];
  const refuse = (paths: string[], what: string) => {
    if (paths.length)
      throw new LaneError(`Its commits hold ${listed(paths)}, which ${what}. Rewrite the branch so that none does.`);
  };
  refuse(
    written.filter((path) => named.includes(path)),
    'must stay on this machine',
  );
  if (hasEncryption) refuse(await encryptedAmong(repository, commit, written), 'must be encrypted');
}

/** Looks for any of the needles in one stream of bytes, and keeps only as much as could be the start of one. */
class Search {
  isFound = false;
  private tail: Buffer = Buffer.alloc(0);
  private readonly overlap: number;

  constructor(private readonly needles: Buffer[]) {
    this.overlap = Math.max(...needles.map(({ length }) => length)) - 1;
  }

  add(chunk: Buffer): void {
    const bytes = Buffer.concat([this.tail, chunk]);
    this.isFound ||= this.needles.some((needle) => bytes.includes(needle));
    this.tail = bytes.subarray(-this.overlap);
  }
}

interface Finding {
  id: string;
  type: string;
}

/** Reads the output of `git cat-file --batch`, however it is cut into chunks, and notes the first object with a needle. */
export class BatchSearch {
  finding: Finding | undefined;
  private header = '';
  private current: (Finding & { bytesLeft: number; search: Search }) | undefined;

  constructor(private readonly needles: Buffer[]) {}

  add(chunk: Buffer): void {
    for (let rest = chunk; rest.length && !this.finding;) {
      rest = this.current ? this.readContent(rest, this.current) : this.readHeader(rest);
    }
  }

  private readHeader(bytes: Buffer): Buffer {
    const end = bytes.indexOf('\n');
    this.header += bytes.toString('latin1', 0, end < 0 ? undefined : end);
    if (end < 0) return Buffer.alloc(0);
    const [id = '', type = '', size] = this.header.split(' ');
    this.header = '';
    // A line break follows the content. An object that is missing has none, and cannot be pushed either.
    if (size) this.current = { id, type, bytesLeft: Number(size) + 1, search: new Search(this.needles) };
    return bytes.subarray(end + 1);
  }

  private readContent(bytes: Buffer, current: NonNullable<BatchSearch['current']>): Buffer {
    const content = bytes.subarray(0, current.bytesLeft);
    current.search.add(content);
    current.bytesLeft -= content.length;
    if (current.search.isFound) this.finding = { id: current.id, type: current.type };
    if (!current.bytesLeft) this.current = undefined;
    return bytes.subarray(content.length);
  }
}

async function searchLfs(repository: Repository, pointers: Pointer[], needles: Buffer[], signal: AbortSignal) {
  for (const { blob, oid } of pointers) {
    const path = lfsPath(repository.lfsFolder, oid);
    if (!existsSync(path)) continue;
    const search = new Search(needles);
    for await (const chunk of createReadStream(path, { signal })) search.add(chunk as Buffer);
    if (search.isFound) return { id: blob, type: 'blob' };
  }
  return undefined;
}

/** Names the first commit that has the object, and the path that it has there. */
async function placeOf({ git }: Repository, { id, type }: Finding, range: string[]): Promise<string> {
  if (type === 'commit') return `The message or author of commit ${short(id)}`;
  const commits = await git.lines(['log', '--reverse', '--topo-order', '--format=%H %T', ...range]);
  for (const [commit = '', tree] of commits.map((line) => line.split(' '))) {
    if (tree === id) return `A file name in commit ${short(commit)}`;
    const entries = await git.lines(['diff-tree', '-r', '-t', '-m', '-z', '--root', '--no-commit-id', commit]);
    const index = entries.findIndex((entry, at) => at % 2 === 0 && entry.split(' ')[3] === id);
    const what = type === 'tree' ? 'A file name under' : 'The file';
    if (index >= 0) return `${what} ${entries[index + 1]} in commit ${short(commit)}`;
  }
  return `The object ${short(id)}`;
}

/** Throws if a commit in `range` holds one of the secrets: in a file, in a Git LFS file, in a name or in its message. */
export async function assertNoSecrets(
  repository: Repository,
  { range, pointers, secrets }: { range: string[]; pointers: Pointer[]; secrets: readonly string[] },
  signal: AbortSignal,
): Promise<void> {
  await assertNoPrivateFiles(repository, range);
  // What is too short to be masked is too short to be told from an ordinary word.
  const known = [...new Set(secrets)].filter((secret) => maskSecrets(secret, [secret]) !== secret);
  if (!known.length) return;
  const needles = known.flatMap((secret) => [Buffer.from(secret), Buffer.from(secret, 'utf16le')]);
  const ids = await repository.git.run(['rev-list', '--reverse', '--objects', '--no-object-names', ...range], {
    signal,
  });
  if (!ids) return;
  const batch = new BatchSearch(needles);
  await repository.git.run(['cat-file', '--batch'], {
    input: `${ids}\n`,
    signal,
    onOutput: (chunk) => batch.add(chunk),
  });
  const finding = batch.finding ?? (await searchLfs(repository, pointers, needles, signal));
  if (!finding) return;
  const place = maskSecrets(await placeOf(repository, finding, range), known);
  throw new LaneError(`${place} holds a secret. Rewrite the branch so that none of its commits does.`);
}
