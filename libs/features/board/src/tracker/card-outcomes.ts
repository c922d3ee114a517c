import { Injectable } from '@nestjs/common';
import { Projects, type StoredItem } from '#domain/projects';
import type { Run } from '#domain/runs';
import type { CardWrite } from '#pipeline/outcomes';
import { PARALLAX } from '#platform/events';
import { Refusal } from '#platform/http';
import { CARD_COLUMNS, normalizeName } from '#rules';
import { CardWriter } from '../card-writer.js';
import { Assignees } from '../card/assignees.js';
import type { CardChange } from '../card/card-events.js';
import { CardStreams } from '../card/card-streams.js';
import type { Card } from '../card/card.js';
import { assigning, labeling, moving } from '../card/changes.js';
import { runActor } from '../card/card-actor.js';

/** Writes a route's markers and outcome to a card. */
@Injectable()
export class CardOutcomes {
  constructor(
    private readonly projects: Projects,
    private readonly streams: CardStreams,
    private readonly writer: CardWriter,
    private readonly assignees: Assignees,
  ) {}

  async write(write: CardWrite, run: Run, item: StoredItem): Promise<string | null> {
    const isMerge = write.kind === 'state' && !!write.mergedIn;
    // A card enters done only under the board's lock, so that its children see their parents as they are.
    if (isMerge) await this.projects.lockBoard(item.orgId);
    const by = isMerge
      ? ({ ...runActor(run, 'effect'), kind: 'merge', actor: PARALLAX } as const)
      : runActor(run, 'effect');
    const locked = await this.streams.forItem(item);
    if (!locked) return `There is no card ${item.snapshot.ref}.`;
    try {
      await this.writer.write(locked, await this.changesFor(write, locked.card), by);
      return null;
    } catch (error) {
      // A refusal comes before anything is written.
      if (error instanceof Refusal) return error.message;
      throw error;
    }
  }

  private async changesFor(write: CardWrite, card: Card): Promise<CardChange[]> {
    switch (write.kind) {
      case 'comment':
        return [{ type: 'card.commented', data: { body: write.markdown } }];
      case 'labels':
        return labeling(card, write.add, write.remove);
      case 'assignee': {
        const runner = write.assignee?.match(/^runner:(.+)/)?.[1];
        const named = runner ? { runner } : write.assignee ? { agent: write.assignee } : null;
        return assigning(card, await this.assignees.find(card.orgId, named));
      }
      case 'state': {
        const to = CARD_COLUMNS.find((column) => column === normalizeName(write.state));
        if (!to) throw new Refusal('invalid', 'no_such_column', `The board has no column "${write.state}".`);
        return to === card.column ? [] : moving(card, to, write.mergedIn && `${write.mergedIn} was merged`);
      }
    }
  }
}
