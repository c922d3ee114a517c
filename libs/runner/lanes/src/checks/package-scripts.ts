import { posix } from 'node:path';
import { z } from 'zod';
import { parseJson } from '#runner/executors';
import type { Git } from '../git/git.js';

const PACKAGE_MANAGER = /(?<![\w.-])(?:npm|pnpm|yarn|bun)\s([^;&|\n]*)/g;

/** The first word of each simple command, or the word after an interpreter that is given no flags. */
const PROGRAM = /(?:^|[;&|(\n])\s*(?:\w+=\S*\s+)*(?:(?:sh|bash|node|tsx|python3?)\s+)?([^\s;&|)]+)/g;

const manifestSchema = z.object({ scripts: z.record(z.string(), z.string()) });

export async function scriptsIn(git: Git, commit: string, manifest: string): Promise<Map<string, string>> {
  const { stdout } = await git.attempt(['cat-file', 'blob', `${commit}:${manifest}`]);
  // In a manifest of another form, a package manager would find no scripts either.
  return new Map(Object.entries(manifestSchema.safeParse(parseJson(stdout.trim())).data?.scripts ?? {}));
}

const wordsToManagers = (command: string) =>
  [...command.matchAll(PACKAGE_MANAGER)].flatMap(([, rest = '']) => rest.split(/[\s"')]+/).filter(Boolean));

/** `npm test` names no file, yet what it runs is part of the gate. The rest of a manifest is the agent's to change. */
export async function scriptsRunBy(git: Git, base: string, folder: string, commands: string[]) {
  const manifest = posix.join(folder, 'package.json');
  const words = new Set(commands.flatMap(wordsToManagers));
  const all = words.size ? await scriptsIn(git, base, manifest) : new Map<string, string>();
  // A hook that does not exist yet is listed too, so that it cannot be added.
  const scripts = new Map<string, string | undefined>();
  for (const word of words) {
    if (!all.has(word)) continue;
    for (const name of [`pre${word}`, word, `post${word}`]) {
      scripts.set(name, all.get(name));
      for (const next of wordsToManagers(all.get(name) ?? '')) words.add(next);
    }
  }
  const programs = [...scripts.values()].flatMap((script = '') =>
    [...script.matchAll(PROGRAM)].map(([, program = '']) => posix.join(folder, program)),
  );
  return { manifest, scripts, programs };
}
