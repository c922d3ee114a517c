import { setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { lockFolder, VERSION, type Logger } from '#platform/config';
import { secretsOfChild, type AgentConfig } from '#runner/executors';
import { Lanes, type RepositoryConfig } from '#runner/lanes';
import { sandboxProblem, type Isolation } from '#runner/processes';
import { BeadsStores } from './beads/beads-stores.js';
import type { BeadsStoreConfig } from './beads/store-config.js';
import { StoreLoop } from './beads/store-loop.js';
import { Heartbeat } from './heartbeat.js';
import { HeldRuns } from './held-runs.js';
import { HermesHealthCheck } from './hermes-health.js';
import { Housekeeping } from './housekeeping.js';
import { InventoryReporter } from './inventory.js';
import { Journal } from './journal.js';
import { LastWarning } from './logging.js';
import { Redactor } from './redactor.js';
import { Roster } from './roster.js';
import { ServerLink } from './server-link.js';
import { WorkLoop } from './work-loop.js';

/** The server's limit on a text in a heartbeat. */
const BEAT_CHARACTERS = 2000;

export interface RunnerOptions {
  serverUrl: string;
  apiKey: string;
  dataDir: string;
  /** The host's name by default. */
  name?: string;
  isolation: Isolation;
  agents: AgentConfig[];
  repositories?: RepositoryConfig[];
  beads?: BeadsStoreConfig[];
  /** Masked in all that is reported. The runner's key and the secrets of agents, repositories and stores are added. */
  secrets: string[];
  logger: Logger;
}

/** The time that a stop gives `command` and `shell` runs to finish. */
export interface Grace {
  over: AbortSignal;
  /** Called, perhaps often, while a run makes use of it. */
  onUse(): void;
}

export interface Runner {
  /** Resolves when the server has accepted the first hello. It never rejects: a server that is away is waited for. */
  ready: Promise<void>;
  /** Resolves once the server has been told, or found to be away. `secrets` are added to those already known. */
  setAgents(agents: AgentConfig[], secrets?: string[], repositories?: RepositoryConfig[]): Promise<void>;
  setBeadsStores(stores: BeadsStoreConfig[]): void;
  /**
   * Leaves Hermes runs going and interrupts coding agents, for the next start to take both up. A command cannot be
   * taken up, so it gets the grace, or is ended at once if there is none. Safe to repeat.
   */
  stop(grace?: Grace): Promise<void>;
}

/** Resolves once the journal's runs have been taken up again, whether or not the server is there. */
export async function startRunner(options: RunnerOptions): Promise<Runner> {
  const folder = join(options.dataDir, 'runner');
  const unlock = lockFolder(folder, 'runner');
  try {
    return await start(options, new Journal(folder), unlock);
  } catch (error) {
    unlock();
    throw error;
  }
}

async function start(options: RunnerOptions, journal: Journal, unlock: () => void): Promise<Runner> {
  const { serverUrl, apiKey, dataDir, isolation, name = hostname() } = options;
  const startedAt = new Date().toISOString();
  const lastWarning = new LastWarning(options.logger);
  const { logger } = lastWarning;
  const runnerId = await journal.runnerId();
  const server = new ServerLink(serverUrl, apiKey, runnerId, logger);
  const shutdown = new AbortController();
  setMaxListeners(0, shutdown.signal);

  const roster = new Roster();
  const redactor = new Redactor();
  const lanes = new Lanes(dataDir, logger);
  const housekeeping = new Housekeeping({ dataDir, lanes, isolation, server, logger, shutdown: shutdown.signal });
  const configure = (agents: AgentConfig[], secrets: string[], repositories: RepositoryConfig[] = []) => {
    lanes.configure(repositories);
    housekeeping.owners = {
      agents: agents.map(({ profile }) => profile),
      repositories: repositories.map(({ name }) => name),
    };
    isolation.hide(repositories.map(({ path }) => path));
    // Trying the sandbox now spares the first run that time, and tells of a problem before any run waits for it.
    if (agents.some((agent) => agent.executor !== 'hermes' && isolation.isOn(agent.isolation)))
      void sandboxProblem().then(
        (found) => found && options.logger.warn(`Runs will wait. ${found.problem} ${found.fix}`),
      );
    roster.replace(agents);
    redactor.learn([...secrets, ...roster.secrets, ...repositories.flatMap(({ env }) => secretsOfChild(env))]);
  };
  configure(options.agents, [apiKey, ...options.secrets], options.repositories);

  let grace: Grace | undefined;
  const runs = new HeldRuns(roster, {
    journal,
    server,
    serverUrl,
    lanes,
    isolation,
    redactor,
    logger,
    shutdown: shutdown.signal,
    scratchRoot: join(dataDir, 'scratch'),
    hasHeardFromServer: false,
    askForGrace() {
      grace?.onUse();
      return grace?.over;
    },
  });
  runs.resume(journal.load());

  const describe = () => ({ name, hostname: hostname(), version: VERSION, agents: roster.offers });
  const loop = new WorkLoop(server, runs, describe, shutdown.signal);

  const hermes = new HermesHealthCheck(roster, logger);
  const inventory = new InventoryReporter(server, redactor, shutdown.signal);
  const beat = () => ({
    startedAt,
    activeRuns: runs.activeCount,
    hermesOk: hermes.health.hermesOk,
    hermesDetail: redactor.short(hermes.health.hermesDetail, BEAT_CHARACTERS),
    lastError: redactor.short(lastWarning.text, BEAT_CHARACTERS),
  });
  const heartbeat = new Heartbeat(server, hermes, inventory, beat, shutdown.signal);
  const stores = new BeadsStores(dataDir, runnerId, redactor, shutdown.signal);
  const storeLoop = new StoreLoop(server, stores, shutdown.signal);
  storeLoop.configure(options.beads);
  runs.onChange = () => heartbeat.noticeChange();
  loop.onGreeted = () => {
    inventory.sendAgain();
    heartbeat.beatNow();
    storeLoop.lookAgain();
    housekeeping.askNow();
  };
  const looping = Promise.all([loop.run(), heartbeat.run(), storeLoop.run(), housekeeping.run()]);

  let stopping: Promise<void> | undefined;
  return {
    ready: loop.ready,
    setAgents(agents, secrets = [], repositories) {
      configure(agents, secrets, repositories);
      runs.wake();
      return loop.sayHello();
    },
    setBeadsStores: (changed) => storeLoop.configure(changed),
    stop(given) {
      grace = given;
      grace?.over.addEventListener('abort', () => runs.wake());
      shutdown.abort();
      runs.wake();
      return (stopping ??= looping.then(() => runs.stop()).finally(unlock));
    },
  };
}
