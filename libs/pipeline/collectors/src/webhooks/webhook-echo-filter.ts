import { Injectable } from '@nestjs/common';
import type { Project } from '#domain/projects';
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
    private readonly effects: Effects,
  ) {}

  async isEcho(project: Project, { key, about }: WebhookNotice): Promise<boolean> {
    if (!about) return false;
    if ('occurrence' in about) return !(await this.routes.listeningFor(project)).has(about.occurrence);

    const [item] = await this.effects.withWritesUnderWay(project.uid, [key]);
    const writing = item?.writes.find((write) => write.kind === 'marker');
    if (writing) {
      const isTheNewOne = isAmong([writing.label ?? ''], about.marker);
      return about.added ? isTheNewOne : !isTheNewOne && isAmong([MARKERS.inProgress], about.marker);
    }
    return !!item?.watched && isAmong(item.snapshot.labels, about.marker) === about.added;
  }
}
