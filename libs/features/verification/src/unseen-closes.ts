import { Injectable } from '@nestjs/common';
import { addressOf, ItemReads, Items, Projects, ProjectTrackers } from '#domain/projects';
import type { Run } from '#domain/runs';
import { isCard } from '#rules';

/** Finds a close that no poll or webhook has brought yet. It asks the tracker, so it runs outside any transaction. */
@Injectable()
export class UnseenCloses {
  constructor(
    private readonly items: Items,
    private readonly reads: ItemReads,
    private readonly projects: Projects,
    private readonly trackers: ProjectTrackers,
  ) {}

  /**
   * Why the run must wait, if the tracker has its item as closed and Parallax has it as open. The item is then read in
   * the usual way, which finds who closed it and stops the run or not. Throws when the tracker fails.
   */
  async reasonToWait({ itemId }: Run): Promise<string | undefined> {
    const item = itemId ? await this.items.get(itemId) : undefined;
    if (!item?.watched || item.snapshot.isClosed || isCard(item.snapshot)) return undefined;
    const project = await this.projects.byUid(item.projectUid);
    if (!project || project.removedAt) return undefined;
    const fetched = await (await this.trackers.connect(project)).tracker.read(addressOf(item));
    if (!fetched?.item.isClosed) return undefined;
    await this.reads.ask(project.uid, [addressOf(item)]);
    return `${item.snapshot.ref} was closed. Finding out who closed it.`;
  }
}
