import { isDeepStrictEqual } from 'node:util';
import type { Logger } from '#platform/config';
import { messageOf, requiresLane, type LaneOrder } from '#rules';
import { createExecutor, type AgentConfig, type Executor, type RunContext, type RunOutcome } from '#runner/executors';
import { RemoteUnavailable } from './errors.js';
import { Folders } from './folders.js';
import { branchOf } from './git/refs.js';
import { fetchBase } from './git/remote.js';
import { Repository } from './git/repository.js';
import { repositoriesOf, type RepositoryConfig } from './repository-config.js';
import { AgentRun } from './run/agent-run.js';
import { readCheckpoint } from './run/checkpoint.js';
import { IntegrationRun } from './run/integration-run.js';
import { LaneLocks } from './run/lane-locks.js';
import type { LaneAgent, LaneServices } from './run/lane-run.js';
import { MergeCheckRun } from './run/merge-check-run.js';
import { IDLE_DAYS, removeUnusedRefs, tidyLane } from './upkeep/clean-up.js';
import { keysIn } from './upkeep/survey.js';

const CLEANER = 'the clean-up';

const keyOf = (runId: string) => `run-${runId.toLowerCase().replace(/[^a-z0-9_-]/g, '-')}`.slice(0, 150);

async function fetchBaseIfPossible(repository: Repository, signal: AbortSignal): Promise<void> {
  await fetchBase(repository, signal).catch((error: unknown) => {
    if (!(error instanceof RemoteUnavailable)) throw error;
  });
}

/** A runner's lanes. Every run passes through here, and one that has nothing to do with a repository goes straight on. */
export class Lanes {
  private readonly services: LaneServices;

  constructor(
    dataDir: string,
    private readonly logger: Pick<Logger, 'info' | 'warn'>,
  ) {
    this.services = { configs: [], folders: new Folders(dataDir), locks: new LaneLocks() };
  }

  /** A repository whose config is unchanged keeps its identity, which is how a run tells that nothing has changed. */
  configure(configs: RepositoryConfig[]): void {
    const known = this.services.configs;
    this.services.configs = configs.map((config) => known.find((old) => isDeepStrictEqual(old, config)) ?? config);
  }

  /** Gives a run of an earlier process its lane back. Call it for each, before any run or clean-up starts. */
  reserve(runId: string, checkpoint: unknown): void {
    const turn = readCheckpoint(checkpoint)?.lane.turn;
    if (turn) this.services.locks.join(turn, runId);
  }

  execute(run: RunContext, config: AgentConfig, executor: Executor): Promise<RunOutcome> {
    const env = 'env' in config ? config.env : undefined;
    const withEnv = (extra: Record<string, string>) =>
      Object.keys(extra).length ? createExecutor({ ...config, env: { ...env, ...extra } } as AgentConfig) : executor;
    return this.drive(run, {
      repositories: repositoriesOf(config),
      env,
      execute: (inner, extra = {}) => withEnv(extra).execute(inner),
    });
  }

  /** For a begun run whose agent has left the config. */
  settle(run: RunContext, settle: LaneAgent['execute']): Promise<RunOutcome> {
    return this.drive(run, { repositories: [], execute: (inner) => settle(inner) });
  }

  keysOnDisk(): Promise<string[]> {
    return this.services.folders.laneKeys();
  }

  /** Frees the folders of these lanes, whose work is over. Returns the keys of those that hold something, and so stay. */
  async free(keys: string[], signal: AbortSignal): Promise<string[]> {
    if (!keys.length) return [];
    const { configs, locks } = this.services;
    const unused = keys.filter((key) => !locks.isTaken(key));
    for (const config of configs) {
      // The clean-up complains of a repository that cannot be opened.
      const repository = await Repository.open(config).catch(() => undefined);
      if (!repository) continue;
      const own = (await keysIn(repository)).filter((key) => unused.includes(key));
      // Only the newest base shows that a lane was merged, and then its branch goes too.
      if (own.length) await fetchBaseIfPossible(repository, signal);
      await this.tidyLanes(repository, own, signal, { isOver: true });
    }
    return (await this.keysOnDisk()).filter((key) => unused.includes(key));
  }

  /** Never throws. */
  async cleanUp(signal: AbortSignal): Promise<void> {
    const { configs, folders, locks } = this.services;
    const complain = (what: string) => (error: unknown) => {
      if (!signal.aborted) this.logger.warn(`${what} could not be cleaned up: ${messageOf(error)}`);
    };
    const repositories: Repository[] = [];
    for (const config of configs) {
      await Repository.open(config)
        .then((repository) => {
          repositories.push(repository);
          return this.cleanUpRepository(repository, signal);
        })
        .catch(complain(`The lanes of "${config.name}"`));
    }
    await folders.removeCheckouts(repositories, () => locks.holders).catch(complain('Throw-away checkouts'));
  }

  private async cleanUpRepository(repository: Repository, signal: AbortSignal): Promise<void> {
    const keys = await keysIn(repository);
    await removeUnusedRefs(repository, this.services.folders, keys);
    if (!keys.length) return;
    await fetchBaseIfPossible(repository, signal);
    await this.tidyLanes(repository, keys, signal);
  }

  private async tidyLanes(repository: Repository, keys: string[], signal: AbortSignal, { isOver = false } = {}) {
    const { folders, locks } = this.services;
    for (const key of keys) {
      signal.throwIfAborted();
      try {
        const done = locks.join(key, CLEANER) === CLEANER && (await tidyLane(repository, folders, key, { isOver }));
        const lane = `the lane ${branchOf(key)} of "${repository.name}"`;
        const why = isOver ? 'its work is over' : `no run has used it for ${IDLE_DAYS} days`;
        if (done === 'removed') this.logger.info(`Removed ${lane}, which held no unmerged work.`);
        if (done === 'freed') this.logger.info(`Removed the folder of ${lane}, since ${why}. The branch stays.`);
      } catch (error) {
        this.logger.warn(`The lane ${branchOf(key)} could not be cleaned up: ${messageOf(error)}`);
      } finally {
        locks.leave(CLEANER);
      }
    }
  }

  private async drive(run: RunContext, agent: LaneAgent): Promise<RunOutcome> {
    const { runId, lane } = run.request;
    const order: LaneOrder = lane ?? { key: keyOf(runId) };
    const isInLane =
      run.checkpoint === null ? agent.repositories.length > 0 || requiresLane(order) : readCheckpoint(run.checkpoint);
    if (!isInLane) return agent.execute(run);

    let outcome: RunOutcome = 'detached';
    try {
      const Run = order.integration ? IntegrationRun : order.mergeCheck ? MergeCheckRun : AgentRun;
      return (outcome = await new Run(run, order, agent, this.services).execute());
    } finally {
      // A run that has begun keeps its lane until it is over, as its agent may still be at work there.
      if (outcome !== 'detached' || run.checkpoint === null) this.services.locks.leave(runId);
    }
  }
}
