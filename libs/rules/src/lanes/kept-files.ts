import { z } from 'zod';

/** What one run may keep on the server. */
export const MOST_KEPT_FILES = 100;
export const MOST_KEPT_BYTES = 25 * 2 ** 20;

/** A file is sent and stored in parts, so that no request, row or page of a backup is large. */
export const FILE_PART_BYTES = 128 * 2 ** 10;

export const FILE_ID = /^[0-9a-f]{32}$/;

export const keptFileSchema = z.object({
  id: z.string().regex(FILE_ID).describe('For `GET /v1/runs/{id}/files/{fileId}`.'),
  path: z.string().describe('From the top of the checkout. The agent chose it.'),
  bytes: z.int().min(0),
  isMasked: z.boolean().describe('A secret in it was replaced.'),
});

export const filesLeftSchema = z.object({
  folder: z.string().describe('The lane or checkout on the runner, which stays until a person removes it.'),
  count: z.int(),
  paths: z.array(z.string()).describe('The first 20.'),
  reason: z.string(),
});

export type KeptFile = z.output<typeof keptFileSchema>;
export type FilesLeft = z.output<typeof filesLeftSchema>;

export interface KeptFiles {
  files?: KeptFile[] | undefined;
  filesLeft?: FilesLeft | undefined;
}

/** A fix need not make the first attempt's files again. A file that it did make again replaces the earlier one. */
export function filesAfterFix(earlier: KeptFiles, fix: KeptFiles): KeptFiles {
  const byPath = new Map([...(earlier.files ?? []), ...(fix.files ?? [])].map((file) => [file.path, file]));
  return { files: byPath.size ? [...byPath.values()] : undefined, filesLeft: fix.filesLeft ?? earlier.filesLeft };
}
