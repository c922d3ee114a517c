import { messageOf, type LaneOrder } from '#rules';
import { Backoff, pause, warning, type RunContext, type RunOutcome } from '#runner/executors';
import { gatesFor, waitUntilGatesCanRun } from '../checks/gates.js';
import { RemoteUnavailable } from '../errors.js';
import type { Folders } from '../folders.js';
import type { Repository } from '../git/repository.js';
import { keyFilesOf } from '../git/signing.js';
import type { Job } from '../job.js';
import type { RepositoryConfig } from '../repository-config.js';
import { readCheckpoint, type LaneCheckpoint } from './checkpoint.js';
import { assertPossible, chooseRepository } from './choose-repository.js';
import type { LaneLocks } from './lane-locks.js';
import { endLeftovers, removeCrashLeftovers } from './leftovers.js';

/** Runs the work with a signal that aborts once `isUnwanted`, which is asked at each of the run's wakeups. */
async function interruptibly<T>(
  run: RunContext,
  isUnwanted: () => boolean,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const stop = new AbortController();
  if (isUnwanted()) stop.abort();
  let isOver = false;
  const working = work(stop.signal).finally(() => {
    isOver = true;
    run.wakeup.wake();
  });
  working.catch(() => undefined);
  while (!isOver) {
    await run.wakeup.wait();
    if (isUnwanted()) stop.abort();
  }
  return working;
}

/** A remote that is away has not failed the run, which stays queued and says why. */
async function retryWhileRemoteIsAway<T>(run: RunContext, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  const backoff = new Backoff(250, 30_000);
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof RemoteUnavailable)) throw error;
      run.report({ status: 'queued', reason: error.message });
      await pause(backoff.next(), signal);
      signal.throwIfAborted();
    }
  }
}

/** The part of an agent that a run in a lane needs. */
export interface LaneAgent {
  repositories: string[];
  env?: Record<string, string> | undefined;
  /** `extraEnv` is added to the agent's environment. */
  execute(run: RunContext, extraEnv?: Record<string, string>): Promise<RunOutcome>;
}

export interface LaneServices {
  configs: RepositoryConfig[];
  folders: Folders;
  locks: LaneLocks;
}

/** What an agent's run and an integration share: choosing the repository, the lane's lock, the checkpoint and tidying. */
export abstract class LaneRun {
  protected state: LaneCheckpoint | undefined;
  protected repository?: Repository;
  protected readonly id: string;

  constructor(
    protected readonly run: RunContext,
    protected readonly order: LaneOrder,
    protected readonly agent: LaneAgent,
    protected readonly services: LaneServices,
  ) {
    this.id = run.request.runId;
    this.state = readCheckpoint(run.checkpoint);
  }

  async execute(): Promise<RunOutcome> {
    if (this.state?.isConcluded) {
      // The runner has the real result, and ignores this one.
      const { gate, result = { status: 'completed' } } = this.state;
      return (await endLeftovers(this.run, this.id, gate)) ? result : 'detached';
    }
    const outcome = await (this.state ? this.resume(this.state) : this.begin());
    if (outcome === 'detached' || !this.repository) return outcome;
    if (this.state) {
      // Tidying may remove the lane, after which the evidence could not be gathered again.
      this.run.conclude(outcome);
      await this.save({ isConcluded: true });
    }
    await this.tidy(this.repository).catch((error: unknown) =>
      this.run.log(warning(`The lane could not be tidied: ${messageOf(error)}`)),
    );
    return outcome;
  }

  protected async begin(): Promise<RunOutcome> {
    const { run, order, agent, id } = this;
    const { configs, locks } = this.services;
    let proceed: () => Promise<RunOutcome>;
    try {
      const own = configs.filter(({ name }) => agent.repositories.includes(name));
      const repository = await chooseRepository(order, own, run.request.agentProfile, id);
      if (repository) assertPossible(order, repository);
      if (repository) run.isolation.hideKeys(keyFilesOf(repository));
      proceed = !repository
        ? () => this.withoutRepository()
        : await this.step(repository, async (job) => {
            const turn = await this.awaitStart(job);
            await locks.take(turn, id, job.signal, (ahead) =>
              run.report({ status: 'queued', reason: `Its lane is in use by ${ahead}.` }),
            );
            this.repository = repository;
            await removeCrashLeftovers(job);
            return retryWhileRemoteIsAway(run, job.signal, () =>
              this.prepare(job, { repository: repository.name, turn }),
            );
          });
    } catch (error) {
      return this.endingFor(error);
    }
    return proceed();
  }

  /** For an optional lane that the agent has no repository for. */
  protected withoutRepository(): Promise<RunOutcome> {
    return this.agent.execute(this.run);
  }

  /** Does all that needs the remote. Returns the rest of the run, which is not repeated after an outage. */
  protected abstract prepare(job: Job, lane: LaneCheckpoint['lane']): Promise<() => Promise<RunOutcome>>;

  /** Takes up a run that an earlier process began. */
  protected abstract resume(checkpoint: LaneCheckpoint): Promise<RunOutcome>;

  /** Waits until the run's gates could be started, and returns the name of the lock that the run needs. */
  protected async awaitStart(job: Job): Promise<string> {
    if (gatesFor(job.repository.config, job.order.verify ?? []).length) await waitUntilGatesCanRun(job, 'queued');
    return job.order.key;
  }

  protected async tidy(repository: Repository): Promise<void> {
    const { folders } = this.services;
    for (const checkout of await folders.checkoutsOf(this.id)) await folders.removeCheckout(repository, checkout);
  }

  /** Until the run has begun, a change of config interrupts it too, so that it starts under the new one. */
  protected step<T>(repository: Repository, work: (job: Job) => Promise<T>, isPointless = () => false): Promise<T> {
    const { run, order, services } = this;
    const isReplaced = () => run.isOutdated || !services.configs.includes(repository.config);
    return interruptibly(
      run,
      () => run.isCanceled || run.shutdown.aborted || (!this.state && isReplaced()) || isPointless(),
      (signal) =>
        work({
          run,
          order,
          repository,
          signal,
          folders: services.folders,
          noteGate: (gate) => this.save({ gate }),
        }),
    );
  }

  protected endingFor(error: unknown): RunOutcome {
    if (this.run.isCanceled) return { status: 'canceled' };
    const isInterrupted = this.run.shutdown.aborted || (error as Error | undefined)?.name === 'AbortError';
    return isInterrupted ? 'detached' : { status: 'failed', error: messageOf(error) };
  }

  protected save(news: Partial<LaneCheckpoint>): Promise<void> {
    this.state = { ...this.state!, ...news };
    return this.run.save(this.state);
  }
}
