import { z } from 'zod';
import {
  assigneeOfBead,
  BEAD_ID,
  BEADS,
  cleanText,
  normalizeName,
  stateOfBead,
  storeNameSchema,
  toItem,
  type Bead,
} from '#rules';
import { projectFields, type FetchedItem } from '#sources/port';

export const beadsProjectSchema = z.strictObject({
  id: projectFields.id,
  provider: z.literal(BEADS),
  filters: z.strictObject({
    store: storeNameSchema.describe("The store's name under `beads` in the config of the runner that has it."),
    labels: z
      .array(z.string().trim().min(1).max(200))
      .max(100)
      .optional()
      .describe('Route only beads with any of these.'),
  }),
  pollSeconds: projectFields.pollSeconds,
});

export type BeadsProject = z.output<typeof beadsProjectSchema>;

export const beadKey = (store: string, id: string) => `bead ${store} ${id}`;

/** Undefined for the key of anything but a bead. */
export const storeOfBead = (key: string) => /^bead (\S+) /.exec(key)?.[1];

export const beadIdIn = (key: string) => key.slice(key.lastIndexOf(' ') + 1);

/** Reads a ref such as `shop#bd-a1b2`. */
export function keyOfBead({ filters: { store } }: BeadsProject, ref: string): string | undefined {
  const [, named = '', id = ''] = /^([^#]*)#(.*)$/.exec(ref) ?? [];
  return normalizeName(named) === normalizeName(store) && BEAD_ID.test(id) ? beadKey(store, id) : undefined;
}

export function fetchedBead({ id: projectId, filters: { store } }: BeadsProject, bead: Bead): FetchedItem {
  const assignee = assigneeOfBead(bead);
  const item = toItem({
    provider: BEADS,
    projectId,
    ref: `${store}#${bead.id}`,
    title: cleanText(bead.title),
    body: cleanText(bead.description),
    author: cleanText(bead.author),
    state: cleanText(stateOfBead(bead)),
    issueType: cleanText(bead.issueType),
    parent: cleanText(bead.parent),
    labels: bead.labels.map(cleanText),
    assignees: assignee ? [cleanText(assignee)] : [],
  });
  return {
    key: beadKey(store, bead.id),
    item,
    createdAt: new Date(bead.createdAt),
    updatedAt: new Date(bead.updatedAt),
  };
}
