import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createParallax } from '#sdk';
import { Child } from '../../scripts/support/child.js';
import { scratchFolder } from '../../scripts/support/cleanup.js';
import { freePort, isHealthy, LOOPBACK } from '../../scripts/support/loopback.js';
import { scratchStorage } from '../servers.js';
import { PROJECT_ID, runnerConfig, serverConfig } from './parallax-config.js';

export const BIN = fileURLToPath(new URL('../../dist/apps/cli/src/main.js', import.meta.url));

/** With nothing of this process's environment, so that the settings are the defaults. */
export function launch(verb, config, env, dataDir = scratchFolder('bench'), bin = BIN) {
  writeFileSync(join(dataDir, 'parallax.yaml'), JSON.stringify(config));
  return new Child(process.execPath, [bin, verb], {
    name: `parallax ${verb}`,
    env: { ...env, PARALLAX_DATA_DIR: dataDir },
  });
}

/** A further runner for a contender that is up, once it offers its agents. */
export async function launchRunner({ api, url }, name, config, env, dataDir = undefined) {
  const { key } = await api.createKey({ body: { scope: 'runner', name } });
  const login = { PARALLAX_API_URL: url, PARALLAX_API_KEY: key, PARALLAX_RUNNER_NAME: name };
  const runner = launch('runner', config, { ...env, ...login }, dataDir);
  await runner.untilOutput(/Offering/);
  return runner;
}

export async function whenHealthy(child, url) {
  await child.until('it to be healthy', () => isHealthy(url));
  return child;
}

async function startAllInOne({ world, url, env }) {
  const dataDir = scratchFolder('bench');
  // The start that creates the database is not a typical one.
  await (await whenHealthy(launch('up', {}, env, dataDir), url)).stop();
  const config = { ...serverConfig(world), ...runnerConfig(world) };
  const start = () => whenHealthy(launch('up', config, env, dataDir), url);
  return { role: 'all-in-one', start, processes: { 'all-in-one': await start() } };
}

async function startServerAndRunner({ world, url, env, api }, storage) {
  const dataDir = scratchFolder('bench');
  const start = () => whenHealthy(launch('server', serverConfig(world), { ...env, ...storage.env }, dataDir), url);
  const server = await start();
  await storage.learnKeys();

  const { key } = await api.createKey({ body: { scope: 'runner', name: 'bench' } });
  const runner = launch('runner', runnerConfig(world), { PARALLAX_API_URL: url, PARALLAX_API_KEY: key });
  await runner.until('it to reach the server', async () => (await api.listAgents()).agents.length > 0);
  return { role: 'server', start, processes: { server, runner } };
}

/** The built product in one of its sizes, once it has read the whole repository. */
export async function startParallax(world, servers, size) {
  const port = await freePort();
  const url = `http://${LOOPBACK}:${port}`;
  const env = { PARALLAX_PORT: String(port), PARALLAX_ADMIN_KEY: `prx_usr_${randomBytes(24).toString('hex')}` };
  const api = createParallax({ baseUrl: url, apiKey: env.PARALLAX_ADMIN_KEY });

  const setting = { world, url, env, api };
  const redisUrl = size === 'redis' ? servers.redisUrl : undefined;
  const storage = size === 'embedded' ? undefined : await scratchStorage(servers.databaseUrl, redisUrl);
  const { role, start, processes } = await (storage ? startServerAndRunner(setting, storage) : startAllInOne(setting));

  const { webhookUrl } = await processes[role].until('its first poll', async () => {
    const { project } = await api.getProject({ path: { id: PROJECT_ID } });
    return project.lastPolledAt && project.openItems === world.repo.items.length && project;
  });

  /** Resolves to the milliseconds from launching the new process until it is healthy. */
  async function restart() {
    await processes[role].stop();
    const launchedAt = performance.now();
    processes[role] = await start();
    return performance.now() - launchedAt;
  }
  return { size, url, webhookUrl, writesBack: true, processes, api, databaseUrl: storage?.env.DATABASE_URL, restart };
}
