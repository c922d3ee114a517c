import { isUtf8 } from 'node:buffer';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CONTEXT_VARIABLE, contextFileNameSchema, freeFileName, maskSecrets } from '#rules';
import { pause, warning, type ItemContext } from '#runner/executors';
import { remove } from '../files.js';
import type { Job } from '../job.js';

const WAITS_FOR_TRACKER_MS = [1000, 4000];

/** A tracker that is down delays the run only briefly. The agent then starts without the discussion, and is told so. */
async function readDiscussion({ run, signal }: Job): Promise<ItemContext> {
  for (let attempt = 0; ; attempt++) {
    const found = (await run.readDiscussion?.(signal)) ?? { files: [], brief: [] };
    signal.throwIfAborted();
    if (!found.problem) return found;
    const problem = `The item's discussion could not be read. ${found.problem}`;
    const waitMs = found.mayPass ? WAITS_FOR_TRACKER_MS[attempt] : undefined;
    if (!waitMs) {
      run.log(warning(problem));
      return { files: [], brief: ["The item's discussion could not be read, so there may be comments that you lack."] };
    }
    await pause(waitMs, signal);
  }
}

/** Makes the run's context folder anew, and returns the lines that tell the agent about it. */
export async function writeContextFolder(job: Job): Promise<string[]> {
  const { run, folders } = job;
  const { runId, contextFiles = [] } = run.request;
  const discussion = await readDiscussion(job);
  const files = [
    ...contextFiles.map(({ name, about, text }) => ({ name, about, content: Buffer.from(text) })),
    ...discussion.files.map(({ name, about, data }) => ({ name, about, content: Buffer.from(data, 'base64') })),
  ];
  const folder = folders.contextOf(runId);
  await remove(folder);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const written: { name: string; about: string }[] = [];
  for (const { name: wanted, about, content } of files) {
    const name = contextFileNameSchema.parse(freeFileName(wanted, written));
    await writeFile(join(folder, name), isUtf8(content) ? maskSecrets(content.toString(), run.secrets) : content);
    written.push({ name, about });
  }
  const heading = `Read these files before you begin. They are in ${folder} ($${CONTEXT_VARIABLE}), outside the checkout:`;
  const list = written.length ? [heading, ...written.map(({ name, about }) => `- ${name}: ${about}`)] : [];
  return [...list, ...discussion.brief];
}
