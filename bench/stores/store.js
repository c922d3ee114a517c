import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createParallax } from '#sdk';
import { run } from '../../scripts/support/child.js';
import { scratchFolder } from '../../scripts/support/cleanup.js';
import { freePort, LOOPBACK } from '../../scripts/support/loopback.js';
import { waitFor } from '../../scripts/support/wait-for.js';
import { runnerConfig, serverConfig } from '../contenders/parallax-config.js';
import { BIN, launch, whenHealthy } from '../contenders/parallax.js';
import { cpuSeconds } from '../process-usage.js';
import { World } from '../world.js';
import { seeded } from './text.js';

const AGENTS = 6;
const LABELS = ['bug', 'feature', 'docs', 'chore', 'design', 'security', 'flaky', 'billing'];

/** The product counts as quiet once it has used less than a tenth of a core for this long. */
const QUIET_MS = 400;
const HEALTH_EVERY_MS = 100;

/** `parallax up` on the embedded database, watching one repository. One process does all the work, so its CPU time is the whole cost. */
export class Store {
  /** Resolves once the first poll has stored the issues. `bin` may be the CLI of another build. */
  static async start(issues, bin = BIN) {
    const store = Object.assign(new Store(), { issues, bin, random: seeded(issues), dataDir: scratchFolder('bench') });
    store.world = await World.start({ agents: AGENTS, issues: 0 });
    store.#openIssues();
    const port = await freePort();
    store.url = `http://${LOOPBACK}:${port}`;
    store.key = `prx_usr_${randomBytes(24).toString('hex')}`;
    store.env = { PARALLAX_PORT: String(port), PARALLAX_ADMIN_KEY: store.key, PARALLAX_ALLOW_PRIVATE_NETWORKS: 'true' };
    store.api = createParallax({ baseUrl: store.url, apiKey: store.key });
    store.config = { ...serverConfig(store.world), ...runnerConfig(store.world) };
    // A poll would be counted in whatever is being timed.
    store.config.projects[0].pollSeconds = 3600;

    await store.launch();
    store.project = await store.process.until('its first poll', async () => {
      await sleep(500);
      const [project] = (await store.api.listProjects()).projects;
      return project.lastPolledAt && project.openItems === issues && project;
    });
    await store.untilQuiet();
    return store;
  }

  async launch() {
    this.process = await whenHealthy(launch('up', this.config, this.env, this.dataDir, this.bin), this.url);
  }

  /** Writes a file into the data folder, and returns its path. */
  write(name, content) {
    writeFileSync(join(this.dataDir, name), JSON.stringify(content));
    return join(this.dataDir, name);
  }

  cli(...args) {
    return run(process.execPath, [this.bin, ...args], { env: { HOME: this.dataDir, PARALLAX_DATA_DIR: this.dataDir } });
  }

  /** Resolves to the product's CPU seconds, and the time, at which it went quiet. */
  untilQuiet() {
    const check = async () => {
      const [cpu, at] = [await cpuSeconds(this.process), performance.now()];
      await sleep(QUIET_MS);
      return (await cpuSeconds(this.process)) - cpu < QUIET_MS / 10_000 && { cpu, at };
    };
    return waitFor('the product to go quiet', check, 600_000);
  }

  /** What `work` and all that follows from it cost, and the longest that `/health` took meanwhile. */
  async costOf(work) {
    const health = { isAsked: true, longestMs: 0 };
    const [cpuBefore, startedAt] = [await cpuSeconds(this.process), performance.now()];
    const working = (async () => {
      await work();
      return this.untilQuiet();
    })().finally(() => (health.isAsked = false));
    const [{ cpu, at }] = await Promise.all([working, this.#askHealth(health)]);
    return { cpuMs: (cpu - cpuBefore) * 1000, ms: at - startedAt, healthMs: health.longestMs };
  }

  async #askHealth(health) {
    while (health.isAsked) {
      const askedAt = performance.now();
      await (await fetch(`${this.url}/health`)).arrayBuffer();
      health.longestMs = Math.max(health.longestMs, performance.now() - askedAt);
      await sleep(HEALTH_EVERY_MS);
    }
  }

  #openIssues() {
    const { next, pick, words } = this.random;
    for (let opened = 0; opened < this.issues; opened++) {
      const labels = [...new Set(Array.from({ length: Math.floor(next() * 3) }, () => pick(LABELS)))];
      this.world.repo.openIssue({ title: words(4, 14), body: words(15, 300), labels });
    }
  }
}
