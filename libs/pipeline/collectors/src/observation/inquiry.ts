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
import { TrackerError, type BodyVersion, type HistoryEntry, type FetchedItem, type Tracker } from '#sources/port';
import { identify, identifyPusher, type Doer, type Witnesses } from './attribution.js';
import { entryFor, freshEntryFor, membersOf, redoneSince } from './history.js';
import { pinText, versionAt, type Versions } from './seen-text.js';

export interface Deed extends Doer {
  edit: Edit;
  entry?: HistoryEntry | undefined;
}

export interface Account {
  /** What was taken away only to be added again, and then everything else. */
  rounds: Deed[][];
  authorship: Authorship;
  author: Doer;
}

/** Works out from the tracker's history who did what to one item since we last saw it. */
export class Inquiry {
  private history: HistoryEntry[] = [];
  private bodies: Promise<BodyVersion[] | null> | undefined;

  constructor(
    private readonly tracker: Tracker,
    private readonly witnesses: Witnesses,
    private readonly fetched: FetchedItem,
    /** Undefined for an item that was never read before. */
    private readonly stored: StoredItem | undefined,
  ) {}

  /** With `patient`, a history that lags behind the item is an error, so that the item is read again. */
  async conduct({ patient }: { patient: boolean }): Promise<Account> {
    const { fetched, stored } = this;
    const { item, key, createdAt } = fetched;
    if (stored || membersOf(item).length || fetched.updatedAt > createdAt)
      this.history = await this.tracker.history(key);
    const known = stored?.authorship?.author;
    const author = known
      ? { actor: known.by, trusted: known.trusted }
      : await identify(item.author || null, createdAt, { ...this.witnesses, recent: [] });

    const undone: Deed[] = [];
    for (const redo of stored ? redoneSince(stored, item, this.history) : [])
      undone.push(await this.deedOf(redo.undone, redo.undoneBy, author));
    const midway =
      stored &&
      applyEdits(
        stored.snapshot,
        item,
        undone.map(({ edit }) => edit),
      );
    const deeds: Deed[] = [];
    for (const edit of midway ? editsBetween(midway, item) : [])
      deeds.push(await this.deedOf(edit, freshEntryFor(this.history, edit, stored!.trackerUpdatedAt), author));
    // Only the history tells an agent's own close from a person's, which stops the run.
    const mayBeOwnClose = item.isClosed && this.witnesses.recent.some(({ agentLogin }) => agentLogin);
    const needsEntry = (edit: Edit) => ('name' in edit ? edit.added : edit.field === 'state' && mayBeOwnClose);
    if (patient && this.tracker.vetting && deeds.some(({ edit, entry }) => needsEntry(edit) && !entry)) {
      throw new TrackerError('transient', 'its history does not show the change yet');
    }
    return { rounds: [undone, deeds], author, authorship: await this.record(author, deeds) };
  }

  /** The text as someone who acted at that time saw it, if it has changed since the last read. Call it after `conduct`. */
  async textAt(at: Date): Promise<ItemText> {
    const text: ItemText = {};
    for (const field of ['title', 'body'] as const) {
      const [earlier, now] = [this.stored?.snapshot[field], this.fetched.item[field]];
      const versions = earlier === now ? [] : await this.versionsOf(field);
      text[field] = (versions ? versionAt(versions, at)?.text : earlier) ?? now;
    }
    return text;
  }

  /** When this label last came off, and by whose hand. */
  removalOf(name: string): HistoryEntry | undefined {
    return entryFor(this.history, { field: 'labels', name, added: false });
  }

  /** What the item has that it already had at that time. */
  membersAt(time: Date): Membership {
    const { item } = this.fetched;
    const added = membersOf(item).filter((edit) => (entryFor(this.history, edit)?.at ?? 0) >= time);
    return applyEdits(
      item,
      item,
      added.map((edit) => ({ ...edit, added: false })),
    );
  }

  private async deedOf(edit: Edit, entry: HistoryEntry | undefined, author: Doer): Promise<Deed> {
    const { witnesses, fetched, tracker } = this;
    const at = entry?.at ?? fetched.updatedAt;
    if (edit.field === 'headSha') {
      const pushers = await tracker.vetting?.pushers(this.stored!.snapshot, fetched.item);
      const pusher = await identifyPusher(pushers?.logins ?? [], at, witnesses);
      // Anyone can put any name on a commit, so on a stranger's pull request an unproven push is the stranger's.
      const isSuspect = !author.trusted && !pushers?.proven;
      return { edit, ...pusher, ...(isSuspect && { trusted: false, actor: pusher.own ? pusher.actor : author.actor }) };
    }
    let actor = entry?.actor ?? null;
    if (edit.field === 'body' && tracker.vetting && (!author.trusted || witnesses.recent.length)) {
      actor = (await this.bodyVersions())?.at(-1)?.editor ?? null;
    }
    // A review clears its request, and leaves no entry of its own.
    if (!entry && 'name' in edit && edit.field === 'reviewers' && !edit.added) actor = edit.name;
    const doer = await identify(actor, at, witnesses);
    // Besides people with a role, only its author can edit an item's text.
    const isText = edit.field === 'body' || edit.field === 'title';
    return {
      edit,
      entry,
      ...doer,
      ...(isText && !actor && (author.trusted ? { trusted: true } : { actor: author.actor })),
    };
  }

  private async record(author: Doer, deeds: Deed[]): Promise<Authorship> {
    const { history, stored, fetched } = this;
    const found = stored?.authorship ? [] : await this.standingFacts(deeds);
    const position = ({ entry }: Deed) => (entry ? history.indexOf(entry) : history.length);
    const facts = [...found, ...deeds].filter(
      ({ edit }) => 'name' in edit || ['state', 'headSha'].includes(edit.field),
    );
    facts.sort((a, b) => position(a) - position(b));

    const actOf = ({ actor, trusted, cause }: Doer, entryId?: string): Omit<Act, 'order'> => ({
      by: actor,
      trusted,
      run: cause,
      entryId,
    });
    let authorship = recordActs(stored?.authorship ?? { author: { ...actOf(author), order: 0 }, facts: {} }, [
      ...facts.map((deed): [Edit, Omit<Act, 'order'>] => [deed.edit, actOf(deed, deed.entry?.id)]),
    ]);
    // Facts that we wrote, or saw before their entry, learn it now.
    const entryIds = new Map(membersOf(fetched.item).map((edit) => [factKey(edit), entryFor(history, edit)?.id]));
    authorship = mapFacts(authorship, (act, key) => ({ ...act, entryId: act.entryId ?? entryIds.get(key) }));
    if (author.trusted) return authorship;

    const actedAt = new Map(facts.map(({ edit, entry }) => [factKey(edit), entry?.at ?? fetched.updatedAt]));
    for (const field of ['title', 'body'] as const) {
      const deed = deeds.find(({ edit }) => edit.field === field);
      // Without a change since the last read, only what we had not looked into can be older than the text.
      const isFirstLook = !stored?.authorship && Object.values(authorship.facts).some(({ trusted }) => trusted);
      if (!deed && !isFirstLook) continue;
      const change = { field, isVouchedFor: !!deed?.trusted && !deed.own, earlier: deed && stored?.snapshot[field] };
      authorship = pinText(authorship, { ...change, versions: await this.versionsOf(field) }, actedAt);
    }
    return authorship;
  }

  /** Who made what the item had before this read, as far as its history says. */
  private async standingFacts(deeds: Deed[]): Promise<Deed[]> {
    const fresh = new Set(deeds.map(({ edit }) => factKey(edit)));
    const found: Deed[] = [];
    for (const edit of [...membersOf(this.fetched.item), { field: 'state' } as const]) {
      const entry = fresh.has(factKey(edit)) ? undefined : freshEntryFor(this.history, edit, this.fetched.updatedAt);
      if (entry)
        found.push({ edit, entry, ...(await identify(entry.actor, entry.at, { ...this.witnesses, recent: [] })) });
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
