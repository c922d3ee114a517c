import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CONTEXT_VARIABLE, contextFileNameSchema, maskSecrets } from '#rules';
import { remove } from '../files.js';
import type { Job } from '../job.js';

/** Makes the run's context folder anew, and returns the lines that tell the agent about it. */
export async function writeContextFolder({ run, folders }: Job): Promise<string[]> {
  const { runId, contextFiles = [] } = run.request;
  const folder = folders.contextOf(runId);
  await remove(folder);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  for (const { name, text } of contextFiles)
    await writeFile(join(folder, contextFileNameSchema.parse(name)), maskSecrets(text, run.secrets));
  if (!contextFiles.length) return [];
  return [
    `Read these files before you begin. They are in ${folder} ($${CONTEXT_VARIABLE}), outside the checkout:`,
    ...contextFiles.map(({ name, about }) => `- ${name}: ${about}`),
  ];
}
