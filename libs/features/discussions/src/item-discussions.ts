import { Injectable } from '@nestjs/common';
import { Items, Projects, ProjectTrackers, reachesItem, type Project, type StoredItem } from '#domain/projects';
import { CardStreams } from '#features/board';
import { AgentAccounts } from '#pipeline/collectors';
import { Effects } from '#pipeline/outcomes';
import { Database } from '#platform/database';
import { admitsStrangers, isCard, visibleLine, visibleText, type ItemText } from '#rules';
import { toDiscussion, type Discussion, type FetchedImages, type Vetting } from '#sources/port';
import { filterComments, type FilteredComments, type Standing } from './comment-filter.js';

/** Each look-up of a role is a request to the tracker. Authors past these, counted from the newest comment, count as strangers. */
const MOST_AUTHORS_VETTED = 50;

/** An item's discussion, as an agent may see it. */
export interface ShownDiscussion extends FilteredComments, FetchedImages {
  ref: string;
  /** Undefined for a stranger's item whose text no run has been cleared with. */
  text: Required<ItemText> | undefined;
  omittedComments: number;
}

/** Reads what has been said on an item. It asks the tracker, so it runs outside any transaction. */
@Injectable()
export class ItemDiscussions {
  constructor(
    private readonly db: Database,
    private readonly items: Items,
    private readonly projects: Projects,
    private readonly trackers: ProjectTrackers,
    private readonly effects: Effects,
    private readonly accounts: AgentAccounts,
    private readonly cards: CardStreams,
  ) {}

  /** Undefined for an item that is gone or was only ever posted, and where the source has no discussions. */
  async read(itemId: number): Promise<ShownDiscussion | undefined> {
    const item = await this.items.get(itemId);
    if (!item.watched) return undefined;
    return isCard(item.snapshot) ? this.ofCard(item) : this.onTracker(item);
  }

  private async ofCard({ orgId, snapshot: { ref, number, title, body, url } }: StoredItem): Promise<ShownDiscussion> {
    const { card } = await this.cards.read(orgId, number ?? 0);
    const all = card.comments.map(({ id, author, body, createdAt, runId }) => {
      return {
        id: String(id),
        author,
        authorName: author,
        isBot: !!runId,
        body,
        url,
        createdAt,
        ownKey: null,
        images: [],
      };
    });
    const { comments, omittedComments } = toDiscussion([], all);
    return {
      ref,
      text: { title, body },
      comments,
      omittedComments,
      unasked: 0,
      editedSince: 0,
      images: [],
      skipped: [],
    };
  }

  private async onTracker(item: StoredItem): Promise<ShownDiscussion | undefined> {
    const project = await this.projects.byUid(item.projectUid);
    if (!project || !reachesItem(project, item)) return undefined;
    const { discussions, vetting } = (await this.trackers.connect(project)).tracker;
    const ownKeys = (await this.effects.commentsOn(item.id)).map(({ id }) => id);
    const discussion = await discussions?.read(item.key, ownKeys);
    if (!discussions || !discussion) return undefined;

    const standings = await this.standingsIn(discussion, project, vetting);
    const filtered = filterComments(discussion.comments, (author) => standings.get(author) ?? 'stranger');
    const isByStranger = admitsStrangers({ item: item.snapshot }) && !item.authorship?.author.trusted;
    const text = isByStranger ? await this.vouchedTextOf(item) : item.snapshot;
    // The tracker lists the images of the text as it is now, and a stranger may have added one since it was vouched for.
    const ofText = discussion.images.filter(({ url }) => !isByStranger || text?.body.includes(url));
    // If there are too many, those of the newest comments matter most.
    const links = [...ofText, ...filtered.comments.toReversed().flatMap(({ images }) => images)];
    const { omittedComments } = discussion;
    return { ref: item.snapshot.ref, text, omittedComments, ...filtered, ...(await discussions.fetchImages(links)) };
  }

  private async standingsIn({ comments }: Discussion, project: Project, vetting: Vetting | undefined) {
    const authors = new Set(comments.toReversed().flatMap(({ author, ownKey }) => (ownKey ? [] : author)));
    const standings = new Map<string, Standing>();
    for (const author of authors) {
      const isVetted = async () => !!author && standings.size < MOST_AUTHORS_VETTED && vetting?.isTrusted(author);
      if (await this.accounts.loginOf(project, author)) standings.set(author, 'agent');
      else standings.set(author, !vetting || (await isVetted()) ? 'trusted' : 'stranger');
    }
    return standings;
  }

  /** The text that the item's latest run was cleared with. A stranger's later edit is not in it. */
  private async vouchedTextOf({ id }: StoredItem): Promise<Required<ItemText> | undefined> {
    const [latest] = await this.db.sql<{ text: ItemText }>`
      SELECT q.work->'vouchedText' AS text FROM runs r JOIN requests q ON q.id = r.request_id
      WHERE r.item_id = ${id} AND q.work->'vouchedText' IS NOT NULL ORDER BY r.created_at DESC LIMIT 1`;
    return latest && { title: visibleLine(latest.text.title ?? ''), body: visibleText(latest.text.body ?? '') };
  }
}
