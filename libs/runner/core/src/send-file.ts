import { FILE_PART_BYTES } from '#rules';
import { Backoff, pause } from '#runner/executors';
import type { RunServices } from './held-run.js';

/** See `RunContext.sendFile`. */
export async function sendFile({ server, shutdown }: RunServices, runId: string, fileId: string, content: Buffer) {
  const backoff = new Backoff();
  // An empty file has one empty part.
  for (let part = 0; part === 0 || part * FILE_PART_BYTES < content.length;) {
    shutdown.throwIfAborted();
    const data = content.toString('base64', part * FILE_PART_BYTES, (part + 1) * FILE_PART_BYTES);
    const { failure } = await server.sendFilePart(runId, { fileId, part, data }, shutdown);
    if (failure === 'refused' || failure === 'unknown_run') return false;
    if (failure) await pause(backoff.next(), shutdown);
    else part++;
  }
  return true;
}
