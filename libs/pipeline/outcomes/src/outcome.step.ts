import { ProjectTrackers, reachesItem, Sources, type Project } from '#domain/projects';
import { backoffMs, Handles, Queues, SendingStep, SWEEP_EVERY_MS, type Lease } from '#platform/queue';
import { isCard, isRecentAbsence, messageOf } from '#rules';
import { ItemGone, TrackerError } from '#sources/port';
import { CardEffects } from './card-effects.js';
import { EffectLeases, type DueEffect } from './effect-leases.js';
import { isClaim, type Effect } from './effect.entity.js';
import { explainRefusal, perform, type Landed, type TargetItem } from './perform.js';
import { Settlement } from './settlement.js';

/** With the backoff between them, about a day of trying. */
const MOST_FAILURES = 100;

/** A run keeps its agent while it waits for its claim. */
const MOST_FAILURES_OF_A_CLAIM = 3;

/** A longer wait for the credential's turn is spent in the queue, not in a worker. */
const LONGEST_PACING_MS = 3000;

interface Failure {
  error: unknown;
}

/** Applies one item's effects in order. The key is the item's id. */
@Handles('outcome', 32)
export class OutcomeStep extends SendingStep<Failure | undefined> {
  constructor(
    protected readonly queues: Queues,
    private readonly leases: EffectLeases,
    private readonly settlement: Settlement,
    private readonly sources: Sources,
    private readonly trackers: ProjectTrackers,
    private readonly cardEffects: CardEffects,
  ) {
    super();
  }

  protected comingDue(horizonMs: number) {
    return this.leases.comingDue(horizonMs);
  }

  protected async take(key: string): Promise<Lease<Failure | undefined> | number> {
    const next = await this.leases.next(Number(key));
    if (!next) return Infinity;
    const { due, item, project } = next;
    if (isCard(item.snapshot)) return this.cardEffects.apply(due, item).then(() => 0);
    if (project.removedAt && isRecentAbsence(project.removedAt) && !isClaim(due.write)) {
      const why = `Waiting for the project "${project.id}" to be put back.`;
      return this.postpone(due, SWEEP_EVERY_MS, due.failures, why);
    }
    const link = await this.connect(project, item).catch((error: unknown) => ({ error }));
    const delayMs = 'client' in link ? await link.client.writeDelayMs() : 0;
    if (delayMs > LONGEST_PACING_MS) {
      return this.postpone(due, delayMs, due.failures, "Waiting for the tracker's rate limit.");
    }

    const effect = await this.leases.take(due);
    if (!effect) return Infinity;
    const landed: Landed = [];
    return {
      renew: () => this.leases.renew(effect),
      send: async (signal) => {
        if ('error' in link) return link;
        return perform(link.tracker, effect, item, landed, signal)
          .catch((error: unknown) => explainRefusal(link.tracker, item, error))
          .then(
            () => undefined,
            (error: unknown) => ({ error }),
          );
      },
      settle: async (failure) => {
        if (failure) return this.fail(effect, landed, failure);
        // Whoever plans another effect for the item wakes this step.
        return (await this.settlement.settle(effect, landed, null)) ? 0 : Infinity;
      },
    };
  }

  private async connect(stored: Project, item: TargetItem) {
    const { snapshot } = item;
    // Until its id is known, the source's name may lead to another repository.
    const project = stored.source && !stored.source.id ? await this.sources.identify(stored) : stored;
    if (!reachesItem(project, item)) {
      throw new TrackerError('permanent', `The project "${snapshot.projectId}" no longer watches ${snapshot.ref}.`);
    }
    return this.trackers.connect(project);
  }

  /** Returns the milliseconds until the item's next attempt. */
  private async fail(effect: Effect, landed: Landed, { error }: Failure): Promise<number> {
    await this.leases.recordFailure(effect, messageOf(error));
    const { kind, notBefore } = error instanceof TrackerError ? error : { kind: 'transient', notBefore: undefined };
    const leastWaitMs = notBefore ? notBefore.getTime() - Date.now() : 0;
    if (kind === 'limited') return this.postpone(effect, leastWaitMs, effect.failures, messageOf(error));
    if (kind === 'transient' && effect.failures < (isClaim(effect.write) ? MOST_FAILURES_OF_A_CLAIM : MOST_FAILURES)) {
      this.logger.warn(`A ${effect.write.kind} of run ${effect.runId} will be tried again: ${messageOf(error)}`, {
        runId: effect.runId,
        effectId: effect.id,
      });
      const waitMs = Math.max(leastWaitMs, backoffMs(effect.failures));
      return this.postpone(effect, waitMs, effect.failures + 1, messageOf(error));
    }
    if (error instanceof ItemGone && !isClaim(effect.write)) await this.settlement.dismiss(effect, error.message);
    else await this.settlement.settle(effect, landed, messageOf(error), kind === 'transient');
    return 0;
  }

  private async postpone(effect: DueEffect, waitMs: number, failures: number, why: string): Promise<number> {
    await this.leases.postpone(effect, waitMs, failures, why);
    return Math.max(waitMs, 1);
  }
}
