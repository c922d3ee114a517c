import { z } from 'zod';
import type { Bead } from '#rules';
import { BdRefusal, type Bd } from './bd.js';

/** A missing program or database is "not found" too, and must never pass for a deleted bead. */
const NO_SUCH_BEAD = /no issues? found matching/i;

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '');

export const identified = z.object({ id: z.string() });

const deferral = { defer_until: text };

const issue = identified.extend({
  title: text,
  description: text,
  status: z.string(),
  assignee: text,
  created_by: text,
  close_reason: text,
  external_ref: text,
  created_at: z.string(),
  updated_at: text,
  ...deferral,
  issue_type: text,
  parent: text,
  labels: z.array(z.string()).nullish(),
  comment_count: z.number().nullish(),
  /** `show` gives the beads that it depends on, and `list` only the links. */
  dependencies: z.array(z.object({ id: z.string().optional(), ...deferral })).nullish(),
});
export type Issue = z.output<typeof issue>;

const comment = z.object({ id: z.coerce.string(), author: text, text, created_at: z.string() });

export class BeadReads {
  constructor(private readonly bd: Bd) {}

  list(...filters: string[]): Promise<Issue[]> {
    return this.bd.records(issue, ['list', '--flat', '--limit=0', ...filters]);
  }

  async find(id: string): Promise<Issue | undefined> {
    try {
      // `bd` also answers to a part of another bead's id.
      return (await this.bd.records(issue, ['show', id])).find((found) => found.id === id);
    } catch (error) {
      if (error instanceof BdRefusal && NO_SUCH_BEAD.test(error.message)) return undefined;
      throw error;
    }
  }

  async comments(id: string) {
    const found = await this.bd.records(comment, ['comments', id]);
    return found.map(({ created_at: createdAt, ...rest }) => ({ ...rest, createdAt }));
  }

  /** Readiness is asked for last, so a bead that was made in between is never taken for a blocked one. */
  async beadsOf(issues: Issue[]): Promise<Bead[]> {
    const mayBeReady = issues.some(({ status }) => status === 'open');
    const ready = mayBeReady ? await this.bd.records(identified, ['ready', '--limit=0']) : [];
    const readyIds = new Set(ready.map(({ id }) => id));
    const known = issues.flatMap((one) => [one, ...(one.dependencies ?? [])]);
    const deferredIds = new Set(known.filter((one) => Date.parse(one.defer_until) > Date.now()).map(({ id }) => id));
    return issues.map(({ id, title, description, status, assignee, ...rest }) => ({
      id,
      title,
      description,
      status,
      assignee,
      isReady: readyIds.has(id),
      isDeferred: deferredIds.has(id) || deferredIds.has(rest.parent),
      issueType: rest.issue_type,
      parent: rest.parent,
      author: rest.created_by,
      labels: rest.labels ?? [],
      commentCount: rest.comment_count ?? 0,
      createdAt: rest.created_at,
      updatedAt: rest.updated_at || rest.created_at,
    }));
  }
}
