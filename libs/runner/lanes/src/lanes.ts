import { isDeepStrictEqual } from 'node:util';
import type { Logger } from '#platform/config';
import { requiresLane, messageOf } from '#rules';
import { createExecutor, type AgentConfig, type Executor, type RunContext, type RunOutcome } from '#runner/executors';
import { readCheckpoint } from './checkpoint.js';
import { IDLE_DAYS, tidyLane } from './clean-up.js';
import { RemoteAway } from './errors.js';
import { Folders } from './folders.js';
import { branchOf } from './git/refs.js';
import { fetchBase } from './git/remote.js';
import { Repository } from './git/repository.js';
import { LaneRun, type Worker } from './lane-run.js';
import { repositoriesOf, type RepositoryConfig } from './repository-config.js';
import { keysIn } from './survey.js';
import { Turns } from './turns.js';

const CLEANER = 'the clean-up';

const keyOf = (runId: string) => `run-${runId.toLowerCase().replace(/[^a-z0-9_-]/g, '-')}`.slice(0, 150);

/** A runner's lanes. Every run passes through here, and one that has nothing to do with a repository goes straight on. */
export class Lanes {
  private readonly surroundings: { configs: RepositoryConfig[]; folders: Folders; turns: Turns };

  constructor(
    dataDir: string,
    private readonly logger: Pick<Logger, 'info' | 'warn'>,
  ) {
    this.surroundings = { configs: [], folders: new Folders(dataDir), turns: new Turns() };
  }

  /** A repository whose config is unchanged keeps its identity, which is how a run tells that nothing has changed. */
  configure(configs: RepositoryConfig[]): void {
    const known = this.surroundings.configs;
    this.surroundings.configs = configs.map((config) => known.find((old) => isDeepStrictEqual(old, config)) ?? config);
  }

  /** Gives a run of an earlier process its lane back. Call it for each, before any run or clean-up starts. */
  reserve(runId: string, checkpoint: unknown): void {
    const turn = readCheckpoint(checkpoint)?.lane.turn;
    if (turn) this.surroundings.turns.join(turn, runId);
  }

  execute(run: RunContext, config: AgentConfig, executor: Executor): Promise<RunOutcome> {
    const env = 'env' in config ? config.env : undefined;
    const withEnv = (extra: Record<string, string>) =>
      Object.keys(extra).length ? createExecutor({ ...config, env: { ...env, ...extra } } as AgentConfig) : executor;
    return this.drive(run, {
      ...{ repositories: repositoriesOf(config), env },
      execute: (inner, extra = {}) => withEnv(extra).execute(inner),
    });
  }

  /** For a begun run whose agent has left the config. */
  settle(run: RunContext, settle: Worker['execute']): Promise<RunOutcome> {
    return this.drive(run, { repositories: [], execute: (inner) => settle(inner) });
  }

  keysOnDisk(): Promise<string[]> {
    return this.surroundings.folders.laneKeys();
  }

  /** Frees the folders of these lanes, whose work is over. Returns the keys of those that hold something, and so stay. */
  async free(keys: string[], signal: AbortSignal): Promise<string[]> {
    if (!keys.length) return [];
    const { configs, turns } = this.surroundings;
    const unused = keys.filter((key) => !turns.isTaken(key));
    for (const config of configs) {
      // The clean-up complains of a repository that cannot be opened.
      const repository = await Repository.open(config).catch(() => undefined);
      if (!repository) continue;
      const own = (await keysIn(repository)).filter((key) => unused.includes(key));
      await this.tidyLanes(repository, own, signal, { isOver: true });
    }
    return (await this.keysOnDisk()).filter((key) => unused.includes(key));
  }

  /** Never throws. */
  async cleanUp(signal: AbortSignal): Promise<void> {
    const { configs, folders, turns } = this.surroundings;
    const complain = (what: string) => (error: unknown) => {
      if (!signal.aborted) this.logger.warn(`${what} could not be cleaned up: ${messageOf(error)}`);
    };
    const repositories: Repository[] = [];
    for (const config of configs) {
      await Repository.open(config)
        .then((repository) => {
          repositories.push(repository);
          return this.removeSpentLanes(repository, signal);
        })
        .catch(complain(`The lanes of "${config.name}"`));
    }
    await folders.removeCheckouts(repositories, () => turns.holders).catch(complain('Throw-away checkouts'));
  }

  private async removeSpentLanes(repository: Repository, signal: AbortSignal): Promise<void> {
    const keys = await keysIn(repository);
    if (!keys.length) return;
    await fetchBase(repository, signal).catch((error: unknown) => {
      if (!(error instanceof RemoteAway)) throw error;
    });
    await this.tidyLanes(repository, keys, signal);
  }

  private async tidyLanes(repository: Repository, keys: string[], signal: AbortSignal, { isOver = false } = {}) {
    const { folders, turns } = this.surroundings;
    for (const key of keys) {
      signal.throwIfAborted();
      try {
        const done = turns.join(key, CLEANER) === CLEANER && (await tidyLane(repository, folders, key, { isOver }));
        const lane = `the lane ${branchOf(key)} of "${repository.name}"`;
        const why = isOver ? 'its work is over' : `no run has used it for ${IDLE_DAYS} days`;
        if (done === 'removed') this.logger.info(`Removed ${lane}, which held no unmerged work.`);
        if (done === 'freed') this.logger.info(`Removed the folder of ${lane}, since ${why}. The branch stays.`);
      } catch (error) {
        this.logger.warn(`The lane ${branchOf(key)} could not be cleaned up: ${messageOf(error)}`);
      } finally {
        turns.leave(CLEANER);
      }
    }
  }

  private async drive(run: RunContext, worker: Worker): Promise<RunOutcome> {
    const { runId, lane } = run.request;
    const order = lane ?? { key: keyOf(runId) };
    const isInLane =
      run.checkpoint === null ? worker.repositories.length > 0 || requiresLane(order) : readCheckpoint(run.checkpoint);
    if (!isInLane) return worker.execute(run);

    let outcome: RunOutcome = 'detached';
    try {
      return (outcome = await new LaneRun(run, order, worker, this.surroundings).execute());
    } finally {
      // A run that has begun keeps its lane until it is over, as its agent may still be at work there.
      if (outcome !== 'detached' || run.checkpoint === null) this.surroundings.turns.leave(runId);
    }
  }
}
