import { beadSignature, cleanText, includesName, normalizeName, type BeadsOperation } from '#rules';
import {
  byUpdateTime,
  ItemGone,
  toDiscussion,
  type Custody,
  type Discussions,
  type FetchedItem,
  type FetchedOccurrence,
  type ItemAddress,
  type OccurrenceQuery,
  type PollOptions,
  type PollResult,
  type StoreLink,
  type Tracker,
} from '#sources/port';
import { beadIdIn, beadKey, fetchedBead, type BeadsProject } from './beads-project.js';

const DELETED = 'The bead was deleted.';

/** A comment leaves a bead's update time alone, so comments are counted. */
interface BeadsCursor {
  commentCounts?: Record<string, number>;
}

export class BeadsTracker implements Tracker {
  /** A store keeps no images. */
  readonly discussions: Discussions = {
    read: async (key, ownKeys) => {
      const comments = (await this.commentsOn(key, ownKeys)).map(({ id, author, body, url, at, effectId }) => {
        return {
          id,
          author,
          authorName: author,
          isBot: false,
          body,
          url,
          createdAt: at,
          ownKey: effectId ?? null,
          images: [],
        };
      });
      return toDiscussion([], comments);
    },
    fetchImages: () => Promise.resolve({ images: [], skipped: [] }),
  };

  constructor(
    private readonly project: BeadsProject,
    private readonly stores: StoreLink,
  ) {}

  async labels() {
    const { beads } = await this.call({ type: 'list' });
    return [...new Set(beads.flatMap(({ labels }) => labels.map(cleanText)))];
  }

  /** Lists every bead that is not closed, so one that has only left `bd ready` is still seen. */
  async poll(cursor: BeadsCursor | null, { interests }: PollOptions): Promise<PollResult> {
    const { beads, clock } = await this.call({ type: 'list' });
    const discussed = interests.has('comment') ? beads.filter(({ commentCount }) => commentCount) : [];
    return {
      fetchedItems: beads.map((bead) => fetchedBead(this.project, bead)).sort(byUpdateTime),
      cursor: { commentCounts: Object.fromEntries(discussed.map(({ id, commentCount }) => [id, commentCount])) },
      // A bead's own times are in whole seconds.
      clock: new Date(Math.floor(Date.parse(clock) / 1000) * 1000),
      listsAllOpen: true,
      alsoRead: discussed
        .filter(({ id, commentCount }) => cursor && cursor.commentCounts?.[id] !== commentCount)
        .map(({ id }) => ({ key: beadKey(this.project.filters.store, id), kind: 'issue' })),
    };
  }

  async read({ key }: ItemAddress) {
    const [bead] = (await this.call({ type: 'show', id: beadIdIn(key) })).beads;
    return bead ? fetchedBead(this.project, bead) : null;
  }

  async occurrences({ key }: FetchedItem, { interests, effectIds }: OccurrenceQuery): Promise<FetchedOccurrence[]> {
    return interests.has('comment') ? this.commentsOn(key, effectIds) : [];
  }

  private async commentsOn(key: string, effectIds: readonly string[]): Promise<FetchedOccurrence[]> {
    const { comments } = await this.call({ type: 'comments', id: beadIdIn(key) });
    return comments.map(({ id, author, text, createdAt }) => ({
      type: 'comment',
      id,
      author: cleanText(author),
      body: cleanText(text),
      url: '',
      label: '',
      at: new Date(createdAt),
      effectId: effectIds.find((effectId) => text.includes(beadSignature(effectId))),
    }));
  }

  async setState(key: string, name: string, signal: AbortSignal) {
    const { state, isClosed } = await this.change(
      { type: 'move', id: beadIdIn(key), status: normalizeName(name) },
      signal,
    );
    return { state, isClosed };
  }

  async setAssignee(key: string, assignee: string | null, signal: AbortSignal) {
    return (await this.change({ type: 'assign', id: beadIdIn(key), assignee }, signal)).assignees;
  }

  async addLabels(key: string, names: readonly string[], signal: AbortSignal) {
    const { labels } = await this.call({ type: 'label', id: beadIdIn(key), add: [...names], remove: [] }, signal);
    return { added: labels.filter((label) => includesName(names, label)), displaced: [] };
  }

  async removeLabel(key: string, name: string, signal: AbortSignal) {
    await this.call({ type: 'label', id: beadIdIn(key), add: [], remove: [name] }, signal);
    return [name];
  }

  async postComment(key: string, { id, markdown }: { id: string; markdown: string }, signal: AbortSignal) {
    await this.call({ type: 'comment', id: beadIdIn(key), key: id, markdown }, signal);
  }

  async changeCustody(itemKey: string, custody: Custody, effectId: string, signal: AbortSignal) {
    const id = beadIdIn(itemKey);
    const operation = custody.type === 'claim' ? { ...custody, id } : { ...custody, id, key: effectId };
    const { state, isClosed, assignees } = await this.change(operation, signal);
    return custody.type === 'block' ? {} : { state, isClosed, assignees };
  }

  private async change(operation: BeadsOperation, signal: AbortSignal) {
    const [bead] = (await this.call(operation, signal)).beads;
    if (!bead) throw new ItemGone(DELETED);
    return fetchedBead(this.project, bead).item;
  }

  private async call(operation: BeadsOperation, signal?: AbortSignal) {
    const result = await this.stores(this.project.filters.store, operation, signal);
    if (result.isGone) throw new ItemGone(DELETED);
    return result;
  }
}
