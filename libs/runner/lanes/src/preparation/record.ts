import { join, relative } from 'node:path';
import { z } from 'zod';
import { leaderSchema } from '#runner/processes';
import { digestOfFile, readJson, remove, writePlain } from '../files.js';

const texts = z.record(z.string(), z.string()).default({});
const paths = z.array(z.string()).default([]);

/** What the preparation has done to a lane. It lies beside the lane, where an agent cannot write. Paths are from the lane's top. */
const recordSchema = z.object({
  /** Nobody has worked in the lane yet. */
  isNew: z.boolean().optional(),
  /** A digest of the inputs of the last `setup`, if it passed. */
  inputs: z.string().optional(),
  /** A `setup` that has not been seen to end, and what was uncommitted before it began. */
  running: z
    .object({
      runId: z.string(),
      leader: leaderSchema.optional(),
      before: paths,
    })
    .optional(),
  /** The tracked files that `setup` changed, each with a digest of what it left. */
  changed: texts,
  /** What `setup` added at the top of the lane, such as `node_modules`. */
  made: paths,
  /** The hooks, in base64, and the git settings that `setup` added. */
  hooks: texts,
  settings: texts,
  /** The ignored files that were copied from the clone, each with a digest of the copy. */
  copied: texts,
  /** The submodules that were filled. */
  submodules: paths,
});

export type PreparationRecord = z.output<typeof recordSchema>;

const fileOf = (lane: string) => `${lane}.prepared`;

export const emptyRecord = () => recordSchema.parse({});

export const readRecord = async (lane: string) => (await readJson(fileOf(lane), recordSchema)) ?? emptyRecord();

export const writeRecord = (lane: string, record: Partial<PreparationRecord>) =>
  writePlain(fileOf(lane), JSON.stringify(record), { flush: !record.isNew });

export const removeRecord = (lane: string) => remove(fileOf(lane));

/** Leaves out of a state the changes that `setup` made. `at` is the lane, or a submodule in it. */
export async function withoutSetupChanges<State extends { uncommitted: string[] }>(
  lane: string,
  at: string,
  state: State,
): Promise<State> {
  if (!state.uncommitted.length) return state;
  const { changed, running } = await readRecord(lane);
  const uncommitted = [];
  for (const path of state.uncommitted) {
    const name = relative(lane, join(at, path));
    const isOfSetup =
      (running && at === lane && !running.before.some((other) => other === name || other.startsWith(`${name}/`))) ||
      (Object.hasOwn(changed, name) && changed[name] === (await digestOfFile(join(lane, name))));
    if (!isOfSetup) uncommitted.push(path);
  }
  return { ...state, uncommitted };
}
