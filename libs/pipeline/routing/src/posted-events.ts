import { Injectable } from '@nestjs/common';
import { itemEvents, Items, trackerKeyOf, type ItemChange, type Project, type Provenance } from '#domain/projects';
import { EventLog, type Decision } from '#platform/events';
import type { Item } from '#rules';
import { Router } from './router.js';

const PREFIX = 'posted ';

/** The key of an item that no tracker has. */
export const postedKeyOf = ({ uid }: Project, ref: string) => `${PREFIX}${uid} ${ref}`;

export const isPostedKey = (key: string) => key.startsWith(PREFIX);

/** Routes the events that no tracker raised: those from the API, a schedule or a generic webhook. Their item is taken as given. */
@Injectable()
export class PostedEvents {
  constructor(
    private readonly log: EventLog,
    private readonly items: Items,
    private readonly router: Router,
  ) {}

  /** Appends and decides the event. The caller holds the project's lock. */
  async route(
    project: Project,
    snapshot: Item,
    change: ItemChange,
    provenance: Provenance,
  ): Promise<{ eventId: number; decision: Decision | undefined }> {
    const { ref } = snapshot;
    const known = (await this.items.byRef(project.orgId, ref)).find(
      ({ projectUid, watched }) => watched && projectUid === project.uid,
    );
    const stored = await this.items.ensure(
      project,
      known?.key ?? trackerKeyOf(project, ref) ?? postedKeyOf(project, ref),
      snapshot,
    );
    const [eventId = 0] = await this.log.append(
      itemEvents({ ...stored, snapshot }, { ...change, posted: true }, provenance),
    );
    return { eventId, decision: (await this.router.decidePending(project.uid)).get(eventId) };
  }
}
