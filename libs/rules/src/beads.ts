import { z } from 'zod';
import type { Item } from './item.js';
import { laneNameSchema } from './lanes/terms.js';

export const BEADS = 'beads';

export const isBead = ({ provider }: Pick<Item, 'provider'>) => provider === BEADS;

/** On the bead that is filed for a stuck agent. It is for a person, so no route sees it. */
export const STUCK_BEAD_LABEL = 'parallax:stuck';

/** `bd ready` lists these types, though they group or record work and are none themselves. */
export const BEAD_TYPES_WITHOUT_WORK = ['epic', 'milestone', 'decision', 'event'];

export const storeNameSchema = laneNameSchema;

/** Its first character keeps `bd` from taking it for a flag. */
export const BEAD_ID = /^[A-Za-z0-9][\w.-]{0,199}$/;

/** The store in a runner's data folder, for spawned tasks. */
export const ownStoreOf = (runnerId: string) => `tasks-${runnerId.slice(-6)}`;

/** The assignee of a claimed bead. It names the run, so that a repeated claim can tell its own work from any other's. */
export const holderOf = ({ agentProfile, id }: { agentProfile: string; id: string }) => `${agentProfile}@${id}`;

/** `bd reopen` and `bd update --status=open` keep the assignee. No run holds an open bead, so a run's name there is void. */
export const assigneeOfBead = ({ status, assignee }: Pick<Bead, 'status' | 'assignee'>) =>
  status === 'open' && /@pxr_[0-9a-f]{20}$/.test(assignee) ? '' : assignee;

/** `bd` calls a bead open while it waits for another or for a date. Here only a ready one is. */
export function stateOfBead({ status, isReady, isDeferred }: Bead): string {
  if (status !== 'open' || isReady) return status;
  return isDeferred ? 'deferred' : 'blocked';
}

const id = z.string().regex(BEAD_ID);
const text = (max: number) =>
  z
    .string()
    .max(max)
    .regex(/^[^\0]*$/);
const name = text(300).min(1);
/** What makes a repeat harmless. */
const key = z.string().regex(/^[\w-]{1,100}$/);
const markdown = text(100_000);

/** All that a server can ask of a store. Each is safe to repeat. */
export const beadsOperationSchema = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('list') }),
  z.strictObject({ type: z.literal('show'), id }),
  z.strictObject({ type: z.literal('comments'), id }),
  z.strictObject({ type: z.literal('comment'), id, key, markdown }),
  z.strictObject({ type: z.literal('label'), id, add: z.array(name), remove: z.array(name) }),
  z.strictObject({ type: z.literal('assign'), id, assignee: name.nullable() }),
  z.strictObject({ type: z.literal('move'), id, status: name }),
  z.strictObject({ type: z.literal('create'), key, title: name, markdown }),
  z.strictObject({ type: z.literal('claim'), id, holder: name }),
  z.strictObject({ type: z.literal('block'), id, key, title: name, markdown }),
  z.strictObject({ type: z.literal('close'), id, key, holder: name, markdown }),
  z.strictObject({ type: z.literal('release'), id, key, holder: name, markdown }),
]);
export type BeadsOperation = z.output<typeof beadsOperationSchema>;

const time = z.iso.datetime({ offset: true });

const beadSchema = z.object({
  id,
  title: z.string(),
  description: z.string(),
  status: z.string(),
  /** `bd ready` lists it. */
  isReady: z.boolean(),
  /** It or its parent is put off until a time that is still to come. */
  isDeferred: z.boolean(),
  issueType: z.string(),
  /** Empty when it has none. */
  parent: z.string(),
  assignee: z.string(),
  author: z.string(),
  labels: z.array(z.string()),
  commentCount: z.number(),
  createdAt: time,
  updatedAt: time,
});
export type Bead = z.output<typeof beadSchema>;

const commentSchema = z.object({ id: z.string(), author: z.string(), text: z.string(), createdAt: time });

const resultSchema = z.object({
  /** Those that the operation read, as they stand after it. */
  beads: z.array(beadSchema).default([]),
  /** After a `label`, those that the bead has. */
  labels: z.array(z.string()).default([]),
  comments: z.array(commentSchema).default([]),
  /** The bead to be written to does not exist, so nothing was written. */
  isGone: z.boolean().default(false),
  /** The runner's, as the operation began. */
  clock: time,
});
export type BeadsResult = z.output<typeof resultSchema>;

export const beadsAnswerSchema = z.union([z.object({ error: z.string(), isPermanent: z.boolean() }), resultSchema]);
export type BeadsAnswer = z.input<typeof beadsAnswerSchema>;

/** Ends each comment of ours, which is how a repeat finds it. */
export const beadSignature = (key: string) => `[parallax ${key}]`;
