import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { basename, join } from 'node:path';
import { maskSecrets, MOST_KEPT_BYTES, MOST_KEPT_FILES, type KeptFile, type KeptFiles } from '#rules';
import { notice, warning } from '#runner/executors';
import { counted, formatSize } from '#wording';
import { openPlain } from '../files.js';
import { lastKnownBase } from '../git/remote.js';
import { treeOf } from '../git/tree.js';
import type { Job } from '../job.js';
import { markKept } from '../marks.js';
import { disarmNestedRepositories } from '../own-repository/disarm.js';
import { Lane } from '../own-repository/lane.js';
import { namedPaths } from '../preparation/named-files.js';
import type { Workplace } from '../run/checkpoint.js';
import { findResults, Mentions, type Result } from './find-results.js';

const PATHS_SHOWN = 20;

/** These often hold credentials that the runner does not know, and so could not mask. */
const CREDENTIALS =
  /^(\.env(rc|\..*)?|.*\.(env|pem|key|p12|pfx)|\.(npmrc|netrc|pypirc|dev\.vars)|id_(rsa|ecdsa|ed25519))$/;

const REASONS = {
  limit: `A run keeps at most ${MOST_KEPT_FILES} files and ${formatSize(MOST_KEPT_BYTES)}.`,
  secret: 'A file that is not plain text holds a secret.',
  credential: 'A file was copied in from the clone, or has a name that credentials often have.',
  unreadable: 'A file or folder could not be read.',
  refused: 'The server did not take a file.',
};

/** Undefined for bytes that hold a secret and are not plain text, which masking would corrupt. */
function withoutSecrets(content: Buffer, secrets: readonly string[]): Buffer | undefined {
  const wide = [content, content.subarray(1)].map((bytes) => bytes.toString('utf16le'));
  if (wide.some((text) => maskSecrets(text, secrets) !== text)) return undefined;
  const text = content.toString();
  const masked = maskSecrets(text, secrets);
  if (masked === text) return content;
  return isUtf8(content) && !content.includes(0) ? Buffer.from(masked) : undefined;
}

/** Reads no more than `bytes`, even if something still writes to the file. */
async function readResult(path: string, bytes: number): Promise<Buffer | undefined> {
  const file = await openPlain(path).catch(() => undefined);
  try {
    const read = await file?.read(Buffer.alloc(bytes), 0, bytes, 0);
    return read?.bytesRead === bytes ? read.buffer : undefined;
  } finally {
    await file?.close();
  }
}

/** Returns the file as the receipt lists it, or the reason why it stays where it is. */
async function send(
  { run }: Job,
  folder: string,
  { path, bytes, isPrivate }: Result,
  room: number,
): Promise<KeptFile | string> {
  if (bytes === undefined) return REASONS.unreadable;
  if (isPrivate) return REASONS.credential;
  if (bytes > room) return REASONS.limit;
  const original = await readResult(join(folder, path), bytes);
  if (!original) return REASONS.unreadable;
  const content = withoutSecrets(original, run.secrets);
  if (!content) return REASONS.secret;
  // A runner that sends the file again after a crash gives it the same id.
  const id = createHash('sha256').update(`${path}\0`).update(content).digest('hex').slice(0, 32);
  const isSent = await run.sendFile?.(id, content).catch((error: unknown) => {
    // The next runner takes up any other run. A canceled one ends now, and its folder must stay.
    if (!run.isCanceled) throw error;
  });
  if (!isSent) return REASONS.refused;
  return { id, path, bytes: content.length, isMasked: content !== original };
}

async function resultsOf(job: Job, place: Workplace, since: number, commit: string, answer: string): Promise<Result[]> {
  const { order, repository, folders } = job;
  const tracked = new Set((await treeOf(repository.git, commit)).entries.map(({ path }) => path));
  const mentions = new Mentions(answer);
  // Beside new commits or a review's verdict, the other files are what a build left.
  const isNamedOnly = commit !== place.start || !!order.at;
  const written = await findResults({
    folder: place.folder,
    since,
    mentions,
    isNamedOnly,
    isExcluded: (path) => tracked.has(path) && !mentions.has(`${path}/`),
  });
  if (!written.length) return [];
  const base = await treeOf(repository.git, (await lastKnownBase(repository)) ?? place.base);
  const copied = new Set(await namedPaths(repository, base));
  const found = written
    .map((result) => ({ ...result, isPrivate: copied.has(result.path) || CREDENTIALS.test(basename(result.path)) }))
    .filter(({ isPrivate, isNamed }) => !isPrivate || (isNamed && !isNamedOnly));
  if (order.readOnly || !found.length) return found;
  // What git does not ignore is uncommitted work, for which the lane stays anyway.
  const lane = await Lane.of(repository, folders, order.key);
  const { uncommitted } = await lane.state().catch(() => ({ uncommitted: [] }));
  const loose = new Set<string>(uncommitted);
  const looseFolders = uncommitted.filter((path) => path.endsWith('/'));
  return found.filter(({ path }) => !loose.has(path) && !looseFolders.some((folder) => path.startsWith(folder)));
}

/**
 * Sends the server the files that the agent left and that no commit holds. The folder is marked to stay if any of them
 * is not sent. It waits for a server that is away, and is safe to repeat.
 */
export async function keepResults(job: Job, place: Workplace, commit: string, answer = ''): Promise<KeptFiles> {
  const { run, order, repository } = job;
  const { folder, agentStartedAt } = place;
  if (agentStartedAt === undefined) return {};
  const files: KeptFile[] = [];
  const left: string[] = [];
  const reasons = new Set<string>();
  let room = MOST_KEPT_BYTES;
  const results = await resultsOf(job, place, agentStartedAt, commit, answer).catch(() => [
    { path: '.', bytes: undefined },
  ]);
  for (const result of results) {
    const file = files.length < MOST_KEPT_FILES ? await send(job, folder, result, room) : REASONS.limit;
    if (typeof file === 'string') {
      left.push(result.path);
      reasons.add(file);
    } else {
      files.push(file);
      room -= file.bytes;
    }
  }
  if (files.length) run.log(notice(`Kept ${counted(files.length, 'file')} that no commit holds.`));
  const kept = files.length ? { files } : {};
  if (!left.length) return kept;

  const reason = [...reasons].join(' ');
  const text = `${counted(left.length, 'file')} of run ${run.request.runId} can be had only at ${folder}. ${reason}`;
  await markKept(folder, text);
  if (order.readOnly) await disarmNestedRepositories(repository, folder).catch(() => undefined);
  run.log(warning(text));
  return { ...kept, filesLeft: { folder, count: left.length, paths: left.slice(0, PATHS_SHOWN), reason } };
}
