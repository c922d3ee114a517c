import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { ConfigFile, createLogger, readEnvironment, readSettings, savedSecrets, secretsIn } from '#platform/config';
import { Database } from '#platform/database';
import { Pipeline } from '#platform/queue';
import { startAllInOne } from '../../apps/cli/src/serve/up.js';
import { callCli } from './call-cli.js';
import { clock } from './clock.js';
import { replaceEnvironment } from './environment.js';
import { Product } from './product.js';

let compiledPostgres;

/**
 * What `parallax up` runs, in the test's own process: the real modules, database, queues and runner. Only one can be up
 * at a time, since it has the process's environment. It cannot crash, so the tests of crashes use `Product`.
 */
export class InProcessProduct extends Product {
  #lines = [];
  #running;
  #restoreEnvironment;

  get log() {
    return this.#lines.join('');
  }

  /** One of the server's providers. */
  get(provider) {
    return this.#running.server.app.get(provider, { strict: false });
  }

  async start() {
    this.#lines = [];
    this.#restoreEnvironment = replaceEnvironment({ ...this.env, ...clock.env });
    try {
      const settings = readSettings(readEnvironment());
      const secrets = new Set([...secretsIn(settings), ...savedSecrets(settings.dataDir)]);
      const logger = createLogger({ ...settings.log, secrets, output: { write: (line) => this.#lines.push(line) } });
      this.#running = await startAllInOne({ settings, secrets, logger }, this.#configFile());
    } catch (error) {
      this.#restoreEnvironment();
      throw error;
    }
    // While this lives, V8 gives each later database the code that it compiled for the first.
    compiledPostgres ??= new WebAssembly.Module(readFileSync('node_modules/@electric-sql/pglite/dist/pglite.wasm'));
    return this;
  }

  /** Ends the agents' processes at once. */
  async stop() {
    const running = this.#running;
    this.#running = undefined;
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

  /** Resolves once the queues hold no job that is due, and none is being worked on. */
  async drain() {
    const [db, pipeline] = [this.get(Database), this.get(Pipeline)];
    for (;;) {
      while (pipeline.isBusy) await sleep(2);
      const due = await db.sql`
        SELECT 1 FROM bullmq.job WHERE state IN ('waiting', 'active')
          OR (state = 'delayed' AND process_at_ms <= ${Date.now()}) LIMIT 1`;
      if (!due.length && !pipeline.isBusy) return;
      await sleep(5);
    }
  }

  /** Moves the time of day, for the product, its database and the simulators, and does the work that has become due. */
  async advance(ms) {
    clock.move(ms);
    await this.get(Pipeline).sweep();
    await this.drain();
  }

  cli(...args) {
    // The runner may start a process while the verb has the environment.
    const { PATH = process.env.PATH, HOME } = this.env;
    return callCli(args, { PATH, HOME, PARALLAX_DATA_DIR: this.dataDir });
  }

  #configFile() {
    return ConfigFile.read(this.configPath, readEnvironment());
  }
}
