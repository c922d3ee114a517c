import { LANES_AT_A_TIME, messageOf } from '#rules';
import { Wakeup } from '#runner/executors';
import { measureDiskUse } from '#runner/lanes';
import type { RunServices } from './held-run.js';

const ASK_MS = 30_000;
const CLEAN_UP_MS = 60 * 60_000;
const MEASURE_MS = 60_000;

type HousekeepingServices = Pick<RunServices, 'lanes' | 'isolation' | 'server' | 'logger' | 'shutdown'> & {
  dataDir: string;
};

/** Keeps the runner's disk from filling: it cleans up at the start and each hour, and asks often which lanes' work is over. */
export class Housekeeping {
  /** The names of the agents and repositories in the config. */
  owners = { agents: [] as string[], repositories: [] as string[] };
  private readonly wakeup = new Wakeup();
  /** Lanes that had to stay are not looked at again until the next clean-up, since that takes a `git status`. */
  private readonly tried = new Set<string>();

  constructor(private readonly services: HousekeepingServices) {
    services.shutdown.addEventListener('abort', () => this.wakeup.wake());
  }

  askNow(): void {
    this.wakeup.wake();
  }

  async run(): Promise<void> {
    const { logger, shutdown } = this.services;
    const complain = (error: unknown) => {
      if (!shutdown.aborted) logger.warn(`The data folder could not be cleaned up: ${messageOf(error)}`);
    };
    for (let cleanUpAt = 0; !shutdown.aborted;) {
      if (performance.now() >= cleanUpAt) {
        await this.cleanUp().catch(complain);
        cleanUpAt = performance.now() + CLEAN_UP_MS;
      }
      await this.freeFinishedLanes().catch(complain);
      await this.wakeup.wait(ASK_MS);
    }
  }

  private async cleanUp(): Promise<void> {
    const { dataDir, lanes, isolation, shutdown } = this.services;
    this.tried.clear();
    await lanes.cleanUp(shutdown);
    await isolation.forgetAllBut(this.owners);
    // `doctor` falls back on these figures for what it has no time to measure.
    await measureDiskUse(dataDir, AbortSignal.any([shutdown, AbortSignal.timeout(MEASURE_MS)]));
  }

  private async freeFinishedLanes(): Promise<void> {
    const { lanes, server, shutdown } = this.services;
    const all = await lanes.keysOnDisk();
    for (let start = 0; start < all.length; start += LANES_AT_A_TIME) {
      const asked = all.slice(start, start + LANES_AT_A_TIME);
      const finished = (await server.finishedLanes(asked, shutdown)) ?? [];
      for (const key of asked) if (!finished.includes(key)) this.tried.delete(key);
      const untried = finished.filter((key) => !this.tried.has(key));
      for (const key of await lanes.free(untried, shutdown)) this.tried.add(key);
    }
  }
}
