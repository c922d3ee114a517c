import { Injectable } from '@nestjs/common';
import { Items, type Project } from '#domain/projects';
import { Effects } from '#pipeline/outcomes';
import { Routes } from '#pipeline/routing';
import { MARKERS, withoutNames } from '#rules';
import type { WebhookNotice } from '#sources/port';

const isAmong = (names: string[], name: string) => !withoutNames([name], names).length;

/**
 * Picks out the deliveries that are not worth a read, which would cost quota. Most are the echoes of a run's own
 * markers and comment. If one is misjudged, the next poll finds what it was about.
 */
@Injectable()
export class WebhookEchoFilter {
  constructor(
    private readonly routes: Routes,
    private readonly items: Items,
    private readonly effects: Effects,
  ) {}

  async isEcho(project: Project, { key, about }: WebhookNotice): Promise<boolean> {
    if (!about) return false;
    if ('occurrence' in about) return !(await this.routes.listeningFor(project)).has(about.occurrence);

    // The effects are read before the item, so that a write that settles between the two queries is seen by at least one.
    const writing = await this.effects.markerUnderWay(project.uid, key);
    if (writing !== undefined) {
      const isTheNewOne = isAmong([writing ?? ''], about.marker);
      return about.added ? isTheNewOne : !isTheNewOne && isAmong([MARKERS.inProgress], about.marker);
    }
    const [item] = await this.items.byKeys(project.uid, [key]);
    return !!item?.watched && isAmong(item.snapshot.labels, about.marker) === about.added;
  }
}
