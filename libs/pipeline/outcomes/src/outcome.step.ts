import {
  Items,
  Projects,
  ProjectTrackers,
  reachesItem,
  Sources,
  type Project,
  type StoredItem,
} from '#domain/projects';
import { backoffMs, Handles, Queues, Step, SWEEP_EVERY_MS } from '#platform/queue';
import { isCard, isRecentAbsence, messageOf } from '#rules';
import { ItemGone, TrackerError } from '#sources/port';
import { CardEffects } from './card-effects.js';
import { EffectLeases } from './effect-leases.js';
import { isClaim, type Effect } from './effect.entity.js';
import { explainRefusal } from './gone.js';
import { perform, type Landed } from './perform.js';
import { Settlement } from './settlement.js';

/** With the backoff between them, about a day of trying. */
const MOST_FAILURES = 100;

/** A run keeps its agent while it waits for its claim. */
const MOST_FAILURES_OF_A_CLAIM = 3;

/** A longer wait for the credential's turn is spent in the queue, not in a worker. */
const LONGEST_PACING_MS = 3000;

/** Applies one item's effects in order. The key is the item's id. */
@Handles('outcome', 32)
export class OutcomeStep extends Step {
  constructor(
    private readonly queues: Queues,
    private readonly leases: EffectLeases,
    private readonly settlement: Settlement,
    private readonly items: Items,
    private readonly projects: Projects,
    private readonly sources: Sources,
    private readonly trackers: ProjectTrackers,
    private readonly cardEffects: CardEffects,
  ) {
    super();
  }

  async sweep(): Promise<void> {
    for (const { itemId, waitMs } of await this.leases.comingDue(SWEEP_EVERY_MS)) {
      this.queues.wake('outcome', String(itemId), waitMs);
    }
  }

  protected async handle(key: string): Promise<void> {
    while (!this.isStopping) {
      const effect = await this.leases.next(Number(key));
      if (!effect || !(await this.attempt(effect))) return;
    }
  }

  /** Returns whether the effect is settled. */
  private async attempt(due: Effect): Promise<boolean> {
    const item = await this.items.get(due.itemId);
    if (isCard(item.snapshot)) return this.cardEffects.apply(due).then(() => true);
    const project = await this.projects.byUid(item.projectUid);
    if (project?.removedAt && isRecentAbsence(project.removedAt) && !isClaim(due.write)) {
      return this.postpone(
        due,
        SWEEP_EVERY_MS,
        due.failures,
        `Waiting for the project "${project.id}" to be put back.`,
      );
    }
    const link = await this.connect(project, item).catch((error: unknown) => ({ error }));
    const delayMs = 'gate' in link ? await link.gate.writeDelayMs() : 0;
    if (delayMs > LONGEST_PACING_MS) {
      return this.postpone(due, delayMs, due.failures, "Waiting for the tracker's rate limit.");
    }

    const lease = await this.leases.take(due);
    if (!lease) return false;
    const { effect, signal } = lease;
    const landed: Landed = [];
    try {
      if ('error' in link) throw link.error;
      await perform(link.tracker, effect, item, landed, signal)
        .catch((error: unknown) => explainRefusal(link.tracker, item, error))
        .finally(() => lease.end());
    } catch (error) {
      await lease.end();
      await this.leases.recordFailure(effect, messageOf(error));
      return this.fail(effect, landed, error);
    }
    await this.settlement.settle(effect, landed, null);
    return true;
  }

  private async connect(stored: Project | undefined, item: StoredItem) {
    const { snapshot } = item;
    // Until its id is known, the source's name may lead to another repository.
    const project = stored?.source && !stored.source.id ? await this.sources.identify(stored) : stored;
    if (!project || !reachesItem(project, item)) {
      throw new TrackerError('permanent', `The project "${snapshot.projectId}" no longer watches ${snapshot.ref}.`);
    }
    return this.trackers.connect(project);
  }

  private async fail(effect: Effect, landed: Landed, error: unknown): Promise<boolean> {
    const { kind, notBefore } = error instanceof TrackerError ? error : { kind: 'transient', notBefore: undefined };
    const leastWaitMs = notBefore ? notBefore.getTime() - Date.now() : 0;
    if (kind === 'limited') return this.postpone(effect, leastWaitMs, effect.failures, messageOf(error));
    if (kind === 'transient' && effect.failures < (isClaim(effect.write) ? MOST_FAILURES_OF_A_CLAIM : MOST_FAILURES)) {
      this.logger.warn(`A ${effect.write.kind} of run ${effect.runId} will be tried again: ${messageOf(error)}`, {
        runId: effect.runId,
        effectId: effect.id,
      });
      return this.postpone(
        effect,
        Math.max(leastWaitMs, backoffMs(effect.failures)),
        effect.failures + 1,
        messageOf(error),
      );
    }
    if (error instanceof ItemGone && !isClaim(effect.write)) await this.settlement.dismiss(effect, error.message);
    else await this.settlement.settle(effect, landed, messageOf(error), kind === 'transient');
    return true;
  }

  private async postpone(effect: Effect, waitMs: number, failures: number, why: string): Promise<false> {
    await this.leases.postpone(effect, waitMs, failures, why);
    // The sweep wakes the longer waits.
    if (waitMs < SWEEP_EVERY_MS) this.queues.wake('outcome', String(effect.itemId), waitMs + 1);
    return false;
  }
}
