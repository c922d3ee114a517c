import { z } from 'zod';
import type { Item } from './item.js';
import { laneNameSchema } from './lanes/terms.js';

export const BEADS = 'beads';

export const isBead = ({ provider }: Pick<Item, 'provider'>) => provider === BEADS;

/** Labels the bead that is filed for a stuck agent. That bead is for a person, so no route sees it. */
export const STUCK_BEAD_LABEL = 'parallax:stuck';

/** `bd ready` lists these types, though they group or record work and are none themselves. */
export const BEAD_TYPES_WITHOUT_WORK = ['epic', 'milestone', 'decision', 'event'];

export const storeNameSchema = laneNameSchema;

/** An id cannot start with a dash, so `bd` never takes it for a flag. */
export const BEAD_ID = /^[A-Za-z0-9][\w.-]{0,199}$/;

/** The store in a runner's data folder, for spawned tasks. */
export const ownStoreOf = (runnerId: string) => `tasks-${runnerId.slice(-6)}`;

/** The assignee of a claimed bead. It names the run, so that a repeated claim can tell its own work from any other's. */
export const holderOf = ({ agentProfile, id }: { agentProfile: string; id: string }) => `${agentProfile}@${id}`;

/** Ignores a run's name on an open bead. `bd` keeps the assignee when it reopens a bead, but no run holds an open one. */
export const assigneeOfBead = ({ status, assignee }: Pick<Bead, 'status' | 'assignee'>) =>
  status === 'open' && /@pxr_[0-9a-f]{20}$/.test(assignee) ? '' : assignee;

/** `bd` calls a bead open even while it waits for another bead or a date. Parallax calls only a ready bead open. */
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
/** An idempotency key, by which a repeated operation is recognised. */
const key = z.string().regex(/^[\w-]{1,100}$/);
const markdown = text(100_000);

/** Every operation that a server can ask of a store. Each is safe to repeat. */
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
  /** The beads that the operation read, as they are after it. */
  beads: z.array(beadSchema).default([]),
  /** The bead's labels, after a `label` operation. */
  labels: z.array(z.string()).default([]),
  comments: z.array(commentSchema).default([]),
  /** The bead to be written to does not exist, so nothing was written. */
  isGone: z.boolean().default(false),
  /** The runner's time when the operation began. */
  clock: time,
});
export type BeadsResult = z.output<typeof resultSchema>;

export const beadsAnswerSchema = z.union([z.object({ error: z.string(), isPermanent: z.boolean() }), resultSchema]);
export type BeadsAnswer = z.input<typeof beadsAnswerSchema>;

/** This ends each comment that Parallax posts, so that a retry can see that the comment is already there. */
export const beadSignature = (key: string) => `[parallax ${key}]`;
