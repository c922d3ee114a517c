import { structuredPatch } from 'diff';
import { cleanText } from '#rules';
import { download, ignoreStatus, inPath, LONGEST_PATCH, type ChangedFile } from '#sources/port';
import type { GiteaApi } from '../gitea-api.js';
import type * as Shape from '../gitea-shapes.js';

/** The most files of a pull request that are listed. */
export const MOST_FILES = 1000;

const LARGEST_DIFF = 8 * 2 ** 20;
const LARGEST_FILE = 2 ** 20;

/** Comparing two versions blocks the server, so it is given up when they differ in more lines than this. */
const MOST_CHANGED_LINES = 2000;

const STATUSES: Record<string, ChangedFile['status']> = {
  added: 'added',
  copied: 'added',
  deleted: 'removed',
  renamed: 'renamed',
};

/** The start of a text below the repository, of about `most` bytes. */
async function readStart(api: GiteaApi, path: string, most: number) {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of download(
    api.client,
    new URL(`${api.project.apiUrl}${api.repo}/${path}`),
    api.authorization,
  )) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > most) break;
  }
  return { bytes: Buffer.concat(chunks), isCut: size > most };
}

export const listFiles = (api: GiteaApi, number: number, most: number) =>
  api.all<Shape.ChangedFile>(`${api.repo}/pulls/${number}/files`, { most });

/** Gitea's list of files has no patches, so they are cut from the whole diff. */
export async function readFiles(api: GiteaApi, number: number): Promise<ChangedFile[]> {
  const files = await listFiles(api, number, MOST_FILES);
  const { bytes, isCut } = await readStart(api, `pulls/${number}.diff`, LARGEST_DIFF);
  const patches = new Map<string, string>();
  for (const section of bytes
    .toString()
    .split(/(?:^|\n)diff --git /)
    .slice(0, isCut ? -1 : undefined)) {
    const [header, before, after] = /\n--- (?:a\/)?([^\t\n]+)\t?\n\+\+\+ (?:b\/)?([^\t\n]+)\t?\n/.exec(section) ?? [];
    const patch = header && section.slice(section.indexOf(header) + header.length).replace(/\n$/, '');
    if (patch && patch.length <= LONGEST_PATCH) patches.set(after === '/dev/null' ? before! : after!, cleanText(patch));
  }
  return files.map((file) => ({
    path: cleanText(file.filename),
    status: STATUSES[file.status] ?? 'modified',
    previousPath: file.previous_filename ? cleanText(file.previous_filename) : null,
    additions: file.additions,
    deletions: file.deletions,
    patch: patches.get(file.filename) ?? null,
  }));
}

/** A file's bytes at a commit, one character each. Null when there is no such file, and undefined when it is too large. */
export async function readVersion(api: GiteaApi, path: string, sha: string): Promise<string | null | undefined> {
  const start = await readStart(api, `raw/${inPath(path)}?ref=${sha}`, LARGEST_FILE).catch(ignoreStatus(404));
  if (!start) return null;
  return start.isCut ? undefined : start.bytes.toString('latin1');
}

/** The lines from `from` up to but without `to` became `lines`. They count from 1. */
export interface Change {
  from: number;
  to: number;
  lines: string[];
}

/** Undefined when the versions differ too much to compare. */
export function changesBetween(before: string, after: string): Change[] | undefined {
  const patch = structuredPatch('', '', before, after, '', '', { context: 0, maxEditLength: MOST_CHANGED_LINES });
  return patch?.hunks.map(({ oldStart, oldLines, lines }) => ({
    from: oldStart,
    to: oldStart + oldLines,
    lines: lines.filter((line) => line.startsWith('+')),
  }));
}
