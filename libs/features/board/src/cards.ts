import { Injectable } from '@nestjs/common';
import { assertVersion, Projects } from '#domain/projects';
import { Database } from '#platform/database';
import { conflict } from '#platform/http';
import { acceptedTerms, cardKey, cardRef, DEFAULT_TIMEOUT_SECONDS, editNames, type CardColumn } from '#rules';
import { MOST_LABELS, MOST_PARENTS, type CardCreateDto, type CardEditDto } from './api/card-input.dto.js';
import { CardWriter } from './card-writer.js';
import { Assignees } from './card/assignees.js';
import type { CardActor } from './card/card-actor.js';
import type { CardChange } from './card/card-events.js';
import { CardStreams } from './card/card-streams.js';
import type { Card } from './card/card.js';
import { assigning, distinctLabels, editing, labeling, linking, moving, scheduling } from './card/changes.js';
import { Dependencies } from './card/dependencies.js';
import { CardItems } from './tracker/card-items.js';

const oneLine = (title: string) => title.trim().replace(/\s+/g, ' ');

function assertAtMost(most: number, what: string, entries: unknown[]): void {
  if (entries.length > most) throw conflict(`too_many_${what}`, `A card may have at most ${most} ${what}.`);
}

interface MoveTerms {
  overrideReason?: string;
  /** It sees the card under its lock, and only if the move would change something. */
  assertAllowed?: (card: Card) => void;
}

/** What can be asked of a card through the API. Requests take turns under the lock of the board's project. */
@Injectable()
export class Cards {
  constructor(
    private readonly db: Database,
    private readonly projects: Projects,
    private readonly streams: CardStreams,
    private readonly writer: CardWriter,
    private readonly items: CardItems,
    private readonly assignees: Assignees,
    private readonly dependencies: Dependencies,
  ) {}

  /** Returns the new card's number. */
  open(orgId: string, dto: CardCreateDto, by: CardActor, origin?: string): Promise<number> {
    return this.db.transaction(async () => {
      const board = await this.projects.lockBoard(orgId);
      const assignee = await this.assignees.find(orgId, dto.assignee);
      const parents = [...new Set(dto.parents ?? [])];
      await this.dependencies.assertExist(orgId, parents);
      const { number } = await this.db.one<{ number: number }>`
        INSERT INTO boards AS b (org_id, last_number) VALUES (${orgId}, 1)
        ON CONFLICT (org_id) DO UPDATE SET last_number = b.last_number + 1 RETURNING last_number AS number`;
      const opening = {
        number,
        title: oneLine(dto.title),
        body: dto.body ?? '',
        column: dto.column ?? 'todo',
        labels: distinctLabels(dto.labels ?? []),
        assignee,
        parents,
        standing: dto.standing ?? null,
        timeoutSeconds: dto.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS,
        execution: acceptedTerms(dto.execution),
        origin,
      };
      await this.writer.open(await this.items.reserve(board, number), opening, by);
      return number;
    });
  }

  edit(orgId: string, number: number, dto: CardEditDto, by: CardActor, version?: number): Promise<void> {
    const [addLabels, removeLabels] = [dto.addLabels ?? [], dto.removeLabels ?? []];
    const [addParents, removeParents] = [dto.addParents ?? [], dto.removeParents ?? []];
    return this.change(orgId, number, by, async (card) => {
      assertVersion('card', { id: cardRef(number), version: card.version }, version);
      if (addLabels.length) assertAtMost(MOST_LABELS, 'labels', editNames(card.labels, addLabels, removeLabels));
      if (addParents.length) {
        const kept = card.parents.filter((parent) => !removeParents.includes(parent));
        assertAtMost(MOST_PARENTS, 'parents', [...new Set([...kept, ...addParents])]);
        await this.dependencies.assertExist(orgId, addParents);
        await this.dependencies.assertNoCycle(orgId, number, addParents);
      }
      return [
        ...editing(card, {
          ...dto,
          title: dto.title && oneLine(dto.title),
          execution: dto.execution && acceptedTerms(dto.execution),
        }),
        ...labeling(card, addLabels, removeLabels),
        ...linking(card, addParents, removeParents),
        ...(dto.standing === undefined ? [] : scheduling(card, dto.standing)),
        ...(dto.assignee === undefined ? [] : assigning(card, await this.assignees.find(orgId, dto.assignee))),
      ];
    });
  }

  move(orgId: string, number: number, to: CardColumn, by: CardActor, terms: MoveTerms): Promise<void> {
    return this.change(orgId, number, by, (card) => {
      const changes = moving(card, to, terms.overrideReason?.trim());
      if (changes.length) terms.assertAllowed?.(card);
      return changes;
    });
  }

  comment(orgId: string, number: number, body: string, by: CardActor): Promise<void> {
    return this.change(orgId, number, by, () => [{ type: 'card.commented', data: { body } }]);
  }

  sendBack(orgId: string, number: number, body: string, by: CardActor): Promise<void> {
    return this.change(orgId, number, by, ({ runId }) => {
      if (runId)
        throw conflict(
          'card_is_running',
          `${cardRef(number)} is being worked on. Wait for run ${runId}, or cancel it.`,
        );
      return [{ type: 'card.sent_back', data: { body } }];
    });
  }

  setArchived(orgId: string, number: number, archived: boolean, by: CardActor): Promise<void> {
    return this.db.transaction(async () => {
      const locked = await this.lock(orgId, number);
      if (locked.card.archived === archived) return;
      await this.writer.write(locked, [{ type: archived ? 'card.archived' : 'card.restored', data: {} }], by);
    });
  }

  private change(
    orgId: string,
    number: number,
    by: CardActor,
    decide: (card: Card) => CardChange[] | Promise<CardChange[]>,
  ) {
    return this.db.transaction(async () => {
      const locked = await this.lock(orgId, number);
      if (locked.card.archived) throw conflict('card_archived', `${cardRef(number)} is archived. Restore it first.`);
      await this.writer.write(locked, await decide(locked.card), by);
    });
  }

  private async lock(orgId: string, number: number) {
    await this.projects.lockBoard(orgId);
    // The change may cancel the card's run, and a run is locked before its item.
    await this.db.sql`
      SELECT FROM runs WHERE org_id = ${orgId} AND item_key = ${cardKey(number)} AND ended_at IS NULL FOR NO KEY UPDATE`;
    return this.streams.lock(orgId, number);
  }
}
