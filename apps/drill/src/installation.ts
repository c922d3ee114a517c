import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { createParallax, type Parallax } from '#sdk';
import { freePort } from './free-port.js';
import { ProductProcess } from './product-process.js';
import { SettableClock } from './settable-clock.js';
import type { Storage } from './storage.js';
import type { World } from './world.js';

const RUNNERS = 2;
const START_PATIENCE_MS = 180_000;

/** The real product as separate processes: a server, or two with Redis, and two runners that both offer every agent. */
export class Installation {
  readonly processes: ProductProcess[] = [];
  /** The URL of each server. */
  readonly urls = new Map<ProductProcess, string>();
  readonly clock: SettableClock;
  /** The first server's API, once it has started. */
  api!: Parallax;

  constructor(
    private readonly bin: string,
    private readonly folder: string,
    private readonly signal: AbortSignal,
  ) {
    this.clock = new SettableClock(folder);
  }

  /** Resolves to each project's webhook path, once every project has been polled. */
  async start(world: World, storage: Storage | undefined): Promise<Map<string, string>> {
    const secret = () => randomBytes(32).toString('hex');
    const shared = { ...storage?.env, PARALLAX_ADMIN_KEY: `prx_usr_${secret()}`, PARALLAX_SECRET_KEY: secret() };
    for (let count = 1; count <= (storage?.redisUrl ? 2 : 1); count++) {
      const port = await freePort();
      const server = this.add('server', count, world.serverConfig, { ...shared, PARALLAX_PORT: String(port) });
      this.urls.set(server, `http://127.0.0.1:${port}`);
    }
    await this.until('the servers to start', () => this.isHealthy());
    await storage?.learnKeys();

    const urls = [...this.urls.values()];
    const api = (this.api = createParallax({ baseUrl: urls[0]!, apiKey: shared.PARALLAX_ADMIN_KEY }));
    for (let count = 1; count <= RUNNERS; count++) {
      const name = `runner-${count}`;
      const { key } = await api.createKey({ body: { scope: 'runner', name } });
      const env = { PARALLAX_API_URL: urls[count % urls.length]!, PARALLAX_API_KEY: key, PARALLAX_RUNNER_NAME: name };
      this.add('runner', count, world.equipRunner(name), env);
    }
    await this.until('the runners to say hello', async () => (await api.listRunners()).runners.length === RUNNERS);
    await this.until('the first polls', async () =>
      (await api.listProjects()).projects.every((one) => one.lastPolledAt),
    );
    const { projects } = await api.listProjects();
    return new Map(projects.map(({ id, webhookUrl }) => [id, new URL(webhookUrl).pathname]));
  }

  /** Starts whatever is down, as a service manager would. */
  restartStopped(): void {
    for (const child of this.processes) child.start();
  }

  async isHealthy(): Promise<boolean> {
    const ask = (url: string) =>
      fetch(`${url}/health`, { signal: AbortSignal.timeout(10_000) }).then(
        ({ ok }) => ok,
        () => false,
      );
    return (await Promise.all([...this.urls.values()].map(ask))).every(Boolean);
  }

  async stop(): Promise<void> {
    await Promise.all(this.processes.map((child) => child.kill()));
  }

  private add(verb: string, count: number, config: object, env: Record<string, string>): ProductProcess {
    const child = new ProductProcess(`${verb}-${count}`, [this.bin, verb], this.folder, config, {
      ...this.clock.env,
      ...env,
    });
    this.processes.push(child);
    child.start();
    return child;
  }

  private async until(what: string, condition: () => Promise<boolean>): Promise<void> {
    for (const deadline = Date.now() + START_PATIENCE_MS; !(await condition());) {
      const dead = this.processes.find(({ isRunning }) => !isRunning);
      if (dead) throw new Error(`${dead.name} did not start:\n${dead.endOfLog}`);
      if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
      await sleep(100, undefined, { signal: this.signal });
    }
  }
}
