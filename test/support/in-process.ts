import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { ConfigFile, createLogger, readEnvironment, readSettings, savedSecrets, secretsIn } from '#platform/config';
import { Database } from '#platform/database';
import { Pipeline, QUEUE_NAMES, Queues } from '#platform/queue';
import { startAllInOne } from '../../apps/cli/src/serve/up.js';
import { callCli } from './call-cli.js';
import { clock } from './clock.js';
import { replaceEnvironment } from './environment.js';
import { busySigns } from './eventually.js';
import { Product } from './product.js';
import { SIZE } from './storage.js';

const GLANCE_MS = 5;
const IN_DATABASE_THREAD = { NODE_OPTIONS: `--import ${new URL('database-thread.js', import.meta.url)}` };

/** `it`, for a test that calls `advance`. */
export const itWithClock = it.runIf(SIZE === 'embedded');

let compiledPostgres;

/**
 * What `parallax up` runs, in the test's own process: the real modules, database, queues and runner. Only one can be up
 * at a time, since it has the process's environment. It cannot crash, so the tests of crashes use `Product`.
 */
export class InProcessProduct extends Product {
  #lines = [];
  #running;
  #restoreEnvironment;
  #isBusy;

  get log() {
    return this.#lines.join('');
  }

  /** One of the server's providers. */
  get(provider) {
    return this.#running.server.app.get(provider, { strict: false });
  }

  async start() {
    this.#lines = [];
    this.#restoreEnvironment = replaceEnvironment({ ...this.env, ...IN_DATABASE_THREAD });
    try {
      const settings = readSettings(readEnvironment());
      const secrets = new Set([...secretsIn(settings), ...savedSecrets(settings.dataDir)]);
      const logger = createLogger({ ...settings.log, secrets, output: { write: (line) => this.#lines.push(line) } });
      this.#running = await startAllInOne({ settings, secrets, logger }, this.#configFile());
    } catch (error) {
      this.#restoreEnvironment();
      throw error;
    }
    // The database's thread has started, and nothing else is to load that file.
    delete process.env.NODE_OPTIONS;
    const [pipeline, db, pool] = [this.get(Pipeline), this.get(Database), this.get(Queues).backend.connection];
    this.#isBusy = () => pipeline.isBusy || db.isBusy || pool.idleCount < pool.totalCount;
    busySigns.add(this.#isBusy);
    // Postgres would plan each statement five times before it keeps a plan, and few are used much more often here.
    if (SIZE === 'embedded') await this.sql`SET plan_cache_mode = force_generic_plan`;
    // While this lives, V8 gives each later database the code that it compiled for the first.
    compiledPostgres ??= new WebAssembly.Module(readFileSync('node_modules/@electric-sql/pglite/dist/pglite.wasm'));
    return this;
  }

  /** Ends the agents' processes at once. */
  async stop() {
    const running = this.#running;
    this.#running = undefined;
    busySigns.delete(this.#isBusy);
    await running?.stop().finally(running.unlock).finally(this.#restoreEnvironment);
  }

  async close() {
    await this.stop();
    clock.reset();
  }

  kill() {
    throw new Error('A product in this process cannot be killed. Use `Product`, in test/races.');
  }

  /** Queries the product's database, as a template tag. */
  sql(strings, ...values) {
    return this.get(Database).sql(strings, ...values);
  }

  /** Puts the config file in force, as `parallax reload` does. */
  reload() {
    return this.#running.reload(this.#configFile());
  }

  /** Resolves once the queues hold no job that is due, and none is being worked on. A step that a test holds up holds this up. */
  async drain() {
    if (!this.#running) return;
    do {
      while (this.#isBusy()) await sleep(GLANCE_MS);
    } while ((await this.#hasDueJobs()) || this.get(Pipeline).isBusy);
  }

  /**
   * Moves the time of day, for the product, its database and the simulators, and does the work that has become due.
   * Timers do not move, and nor do the deadlines of a runner's runs. It needs the embedded database: see `itWithClock`.
   */
  async advance(ms) {
    if (SIZE !== 'embedded') throw new Error("Only the embedded database's clock can be moved. Use `itWithClock`.");
    // A job that is being worked on would lose its lock.
    await this.drain();
    clock.move(ms);
    // The runner then says hello, or it would count as out of contact.
    if (ms >= 60_000) await this.reload();
    // The workers sleep until the next job's time, on timers.
    await this.sql`SELECT pg_notify('bullmq_jobs', queue) FROM unnest(${QUEUE_NAMES}::text[]) queue`;
    await this.sweep();
  }

  /** Does now what the product does every five seconds, and the work that this finds. */
  async sweep() {
    await this.get(Pipeline).sweep();
    await this.drain();
  }

  cli(...args) {
    // The runner may start a process while the verb has the environment.
    const { PATH = process.env.PATH, HOME } = this.env;
    return callCli(args, { PATH, HOME, PARALLAX_DATA_DIR: this.dataDir });
  }

  async #hasDueJobs() {
    await sleep(GLANCE_MS);
    if (SIZE === 'redis') {
      const counts = QUEUE_NAMES.map((name) => this.get(Queues).get(name).getJobCountByTypes('waiting', 'active'));
      return (await Promise.all(counts)).some(Boolean);
    }
    const due = await this.sql`
      SELECT FROM bullmq.job WHERE state IN ('waiting', 'active') OR (state = 'delayed' AND process_at_ms <= ${Date.now()}) LIMIT 1`;
    return due.length > 0;
  }

  #configFile() {
    return ConfigFile.read(this.configPath, readEnvironment());
  }
}
