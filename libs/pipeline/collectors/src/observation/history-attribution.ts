import type { StoredItem } from '#domain/projects';
import {
  applyEdits,
  editsBetween,
  factKey,
  mapFacts,
  recordActs,
  type Act,
  type Authorship,
  type Edit,
  type ItemText,
  type Membership,
} from '#rules';
import { TrackerError, type BodyVersion, type FetchedItem, type HistoryEntry, type Tracker } from '#sources/port';
import { identifyAuthor, identifyPusher, type AttributionContext, type ChangeAuthor } from './attribution.js';
import { entryFor, freshEntryFor, membersOf, redoneSince } from './history.js';
import { pinText, versionAt, type Versions } from './seen-text.js';

export interface AttributedEdit extends ChangeAuthor {
  edit: Edit;
  entry?: HistoryEntry | undefined;
}

export interface Attribution {
  /** The edits in two rounds: first the removals of what was then added again, and then all the others. */
  rounds: AttributedEdit[][];
  authorship: Authorship;
  author: ChangeAuthor;
}

/** Works out from the tracker's history who did what to one item since we last saw it. */
export class HistoryAttribution {
  private history: HistoryEntry[] = [];
  private bodies: Promise<BodyVersion[] | null> | undefined;

  constructor(
    private readonly tracker: Tracker,
    private readonly context: AttributionContext,
    private readonly fetched: FetchedItem,
    /** Undefined for an item that was never read before. */
    private readonly stored: StoredItem | undefined,
  ) {}

  /**
   * The history is read unless it is `known`. With `waitsForHistory`, one that lags behind the item is an error, so that the
   * item is read again.
   */
  async attributeEdits(options: { known: HistoryEntry[] | undefined; waitsForHistory: boolean }): Promise<Attribution> {
    const { known, waitsForHistory } = options;
    const { fetched, stored } = this;
    const { item, key, createdAt } = fetched;
    const hasHistory = !!stored || membersOf(item).length > 0 || fetched.updatedAt > createdAt;
    const recorded = stored?.authorship?.author;
    const [history, author] = await Promise.all([
      known ?? (hasHistory ? this.tracker.history?.(key) : undefined),
      recorded
        ? { actor: recorded.by, trusted: recorded.trusted }
        : identifyAuthor(item.author || null, createdAt, { ...this.context, recent: [] }),
    ]);
    this.history = history ?? [];

    const undone: AttributedEdit[] = [];
    for (const redo of stored ? redoneSince(stored, item, this.history) : [])
      undone.push(await this.attribute(redo.undone, redo.undoneBy, author));
    const midway =
      stored &&
      applyEdits(
        stored.snapshot,
        item,
        undone.map(({ edit }) => edit),
      );
    const edits: AttributedEdit[] = [];
    for (const edit of midway ? editsBetween(midway, item) : [])
      edits.push(await this.attribute(edit, freshEntryFor(this.history, edit, stored!.trackerUpdatedAt), author));
    // Only the history tells an agent's own close from a person's, which stops the run.
    const mayBeOwnClose = item.isClosed && this.context.recent.some(({ agentLogin }) => agentLogin);
    const needsEntry = (edit: Edit) => ('name' in edit ? edit.added : edit.field === 'state' && mayBeOwnClose);
    if (waitsForHistory && this.tracker.vetting && edits.some(({ edit, entry }) => needsEntry(edit) && !entry)) {
      throw new TrackerError('transient', 'its history does not show the change yet');
    }
    return { rounds: [undone, edits], author, authorship: await this.record(author, edits) };
  }

  /** The text as someone who acted at that time saw it, if it has changed since the last read. Call it after `attributeEdits`. */
  async textAt(at: Date): Promise<ItemText> {
    const text: ItemText = {};
    for (const field of ['title', 'body'] as const) {
      const [earlier, now] = [this.stored?.snapshot[field], this.fetched.item[field]];
      const versions = earlier === now ? [] : await this.versionsOf(field);
      text[field] = (versions && versionAt(versions, at)?.text) ?? earlier ?? now;
    }
    return text;
  }

  /** Whether the body of that time is known neither to the tracker nor from an earlier read. */
  async hasLostBodyAt(at: Date): Promise<boolean> {
    return !this.stored && versionAt((await this.versionsOf('body')) ?? [], at)?.text === null;
  }

  /** The entry that says when this label was last removed, and by whom. */
  removalOf(name: string): HistoryEntry | undefined {
    return entryFor(this.history, { field: 'labels', name, added: false });
  }

  /** The item's present labels, assignees and reviewers that it already had at that time. */
  membersAt(time: Date): Membership {
    const { item } = this.fetched;
    const added = membersOf(item).filter((edit) => (entryFor(this.history, edit)?.at ?? 0) >= time);
    return applyEdits(
      item,
      item,
      added.map((edit) => ({ ...edit, added: false })),
    );
  }

  private async attribute(edit: Edit, entry: HistoryEntry | undefined, author: ChangeAuthor): Promise<AttributedEdit> {
    const { context, fetched, tracker } = this;
    const at = entry?.at ?? fetched.updatedAt;
    if (edit.field === 'headSha') {
      const pushers = await tracker.vetting?.pushers(this.stored!.snapshot, fetched.item);
      const pusher = await identifyPusher(pushers?.logins ?? [], at, context);
      // Anyone can put any name on a commit, so on a stranger's pull request an unproven push is the stranger's.
      const isSuspect = !author.trusted && !pushers?.proven;
      return { edit, ...pusher, ...(isSuspect && { trusted: false, actor: pusher.own ? pusher.actor : author.actor }) };
    }
    let actor = entry?.actor ?? null;
    if (edit.field === 'body' && tracker.vetting && (!author.trusted || context.recent.length)) {
      actor = (await this.bodyVersions())?.at(-1)?.editor ?? null;
    }
    // A review clears its request, and leaves no entry of its own.
    if (!entry && 'name' in edit && edit.field === 'reviewers' && !edit.added) actor = edit.name;
    const changeAuthor = await identifyAuthor(actor, at, context);
    // Besides people with a role, only its author can edit an item's text.
    const isText = edit.field === 'body' || edit.field === 'title';
    return {
      edit,
      entry,
      ...changeAuthor,
      ...(isText && !actor && (author.trusted ? { trusted: true } : { actor: author.actor })),
    };
  }

  private async record(author: ChangeAuthor, edits: AttributedEdit[]): Promise<Authorship> {
    const { history, stored, fetched } = this;
    const found = stored?.authorship ? [] : await this.earlierFacts(edits);
    const position = ({ entry }: AttributedEdit) => (entry ? history.indexOf(entry) : history.length);
    const facts = [...found, ...edits].filter(
      ({ edit }) => 'name' in edit || ['state', 'headSha'].includes(edit.field),
    );
    facts.sort((a, b) => position(a) - position(b));

    const actOf = ({ actor, trusted, cause }: ChangeAuthor, entryId?: string): Omit<Act, 'order'> => ({
      by: actor,
      trusted,
      run: cause,
      entryId,
    });
    let authorship = recordActs(stored?.authorship ?? { author: { ...actOf(author), order: 0 }, facts: {} }, [
      ...facts.map((attributed): [Edit, Omit<Act, 'order'>] => [
        attributed.edit,
        actOf(attributed, attributed.entry?.id),
      ]),
    ]);
    // A fact that we wrote, or saw before the history showed it, gets its entry's id now.
    const entryIds = new Map(membersOf(fetched.item).map((edit) => [factKey(edit), entryFor(history, edit)?.id]));
    authorship = mapFacts(authorship, (act, key) => ({ ...act, entryId: act.entryId ?? entryIds.get(key) }));
    if (author.trusted) return authorship;

    const actedAt = new Map(facts.map(({ edit, entry }) => [factKey(edit), entry?.at ?? fetched.updatedAt]));
    for (const field of ['title', 'body'] as const) {
      const attributed = edits.find(({ edit }) => edit.field === field);
      // If the text has not changed since the last read, only an act whose history is read for the first time can be older than it.
      const isFirstLook = !stored?.authorship && Object.values(authorship.facts).some(({ trusted }) => trusted);
      if (!attributed && !isFirstLook) continue;
      const change = {
        field,
        isVouchedFor: !!attributed?.trusted && !attributed.own,
        earlier: attributed && stored?.snapshot[field],
      };
      authorship = pinText(authorship, { ...change, versions: await this.versionsOf(field) }, actedAt);
    }
    return authorship;
  }

  /** Attributes what the item already had before this read, as far as its history allows. */
  private async earlierFacts(edits: AttributedEdit[]): Promise<AttributedEdit[]> {
    const fresh = new Set(edits.map(({ edit }) => factKey(edit)));
    const found: AttributedEdit[] = [];
    for (const edit of [...membersOf(this.fetched.item), { field: 'state' } as const]) {
      const entry = fresh.has(factKey(edit)) ? undefined : freshEntryFor(this.history, edit, this.fetched.updatedAt);
      if (entry)
        found.push({ edit, entry, ...(await identifyAuthor(entry.actor, entry.at, { ...this.context, recent: [] })) });
    }
    return found;
  }

  private bodyVersions(): Promise<BodyVersion[] | null> {
    return (this.bodies ??= this.tracker.vetting?.bodyVersions(this.fetched.item) ?? Promise.resolve(null));
  }

  private async versionsOf(field: 'title' | 'body'): Promise<Versions> {
    if (field === 'body') return (await this.bodyVersions())?.map(({ body, at }) => ({ text: body, from: at })) ?? null;
    const renames = this.history.filter(({ previous }) => previous !== undefined);
    if (!renames.length) return null;
    const texts = [...renames.map(({ previous = '' }) => previous), this.fetched.item.title];
    return texts.map((text, index) => ({ text, from: renames[index - 1]?.at ?? this.fetched.createdAt }));
  }
}
