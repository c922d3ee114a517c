import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { describeFilesLeft } from '../helpers/receipt-text.js';
import type { Session, Verb } from '../helpers/verb.js';

/** An agent chose the path, so it may neither leave the folder nor make a repository in it. */
const safeRelativePath = (path: string) =>
  join(...path.split(/[/\\]/).map((name) => (/^(\.{0,2}|\.git)$/i.test(name) ? `_${name}` : name)));

async function fetchFiles(
  { api, out }: Session,
  id: string,
  paths: string[],
  { output = id }: { output?: string },
): Promise<void> {
  const { files = [], filesLeft } = (await api.getRun({ path: { id } })).run.receipt;
  const unknown = paths.find((path) => !files.some((file) => file.path === path));
  if (unknown !== undefined) return out.fail(`The receipt of ${id} has no file "${unknown}".`);

  // Loaded here, so that `--help` does not pay for what it imports.
  const { shownPath } = await import('../../invocation.js');
  const saved: { path: string; savedAs: string }[] = [];
  for (const { id: fileId, path } of files.filter((file) => !paths.length || paths.includes(file.path))) {
    const savedAs = join(shownPath(output), safeRelativePath(path));
    const content = await api.downloadRunFile({ path: { id, fileId }, signal: AbortSignal.timeout(600_000) });
    await mkdir(dirname(savedAs), { recursive: true });
    try {
      await writeFile(savedAs, new Uint8Array(await content.arrayBuffer()), { flag: 'wx' });
      saved.push({ path, savedAs });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      out.fail(`${savedAs} exists, and is left as it is.`);
    }
  }
  out.result({ files: saved, filesLeft }, () =>
    files.length ? saved.map(({ savedAs }) => savedAs).join('\n') : `${id} kept no files.`,
  );
  if (filesLeft) out.note(describeFilesLeft(filesLeft));
}

export function filesVerb(program: Verb): void {
  program
    .apiVerb('files <run> [paths...]', "save the files of a run's receipt, or those with these paths", fetchFiles)
    .option('-o, --output <folder>', "where to save them (default: a folder with the run's id as its name)");
}
