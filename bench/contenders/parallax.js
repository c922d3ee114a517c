import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createParallax } from '#sdk';
import { Child } from '../../scripts/support/child.js';
import { onCleanup, scratchFolder } from '../../scripts/support/cleanup.js';
import { freePort, isHealthy, LOOPBACK } from '../../scripts/support/loopback.js';
import { removeQueueKeys, scratchDatabase } from '../servers.js';
import { runnerConfig, serverConfig } from './parallax-config.js';

const BIN = fileURLToPath(new URL('../../dist/apps/cli/src/main.js', import.meta.url));

/** With nothing of this process's environment, so that the settings are the defaults. */
function launch(verb, config, env, dataDir = scratchFolder('bench')) {
  writeFileSync(join(dataDir, 'parallax.yaml'), JSON.stringify(config));
  return new Child(process.execPath, [BIN, verb], {
    name: `parallax ${verb}`,
    env: { ...env, PARALLAX_DATA_DIR: dataDir },
  });
}

async function whenHealthy(child, url) {
  await child.until('it to be healthy', () => isHealthy(url));
  return child;
}

async function startAllInOne({ world, url, env }) {
  const dataDir = scratchFolder('bench');
  // The start that creates the database is not a typical one.
  await (await whenHealthy(launch('up', {}, env, dataDir), url)).stop();
  const config = { ...serverConfig(world), ...runnerConfig(world) };
  return { 'all-in-one': await whenHealthy(launch('up', config, env, dataDir), url) };
}

async function startServerAndRunner({ world, url, env, api }, databaseUrl, redisUrl) {
  const storage = { DATABASE_URL: databaseUrl, ...(redisUrl && { REDIS_URL: redisUrl }) };
  if (redisUrl) onCleanup(() => removeQueueKeys(redisUrl, databaseUrl));
  const server = await whenHealthy(launch('server', serverConfig(world), { ...env, ...storage }), url);

  const { key } = await api.createKey({ body: { scope: 'runner', name: 'bench' } });
  const runner = launch('runner', runnerConfig(world), { PARALLAX_API_URL: url, PARALLAX_API_KEY: key });
  await runner.until(
    'it to reach the server',
    async () => (await api.listAgents()).agents.length === world.agents.length,
  );
  return { server, runner };
}

/** The built product in one of its sizes, once it has read the whole repository. */
export async function startParallax(world, servers, size) {
  const port = await freePort();
  const url = `http://${LOOPBACK}:${port}`;
  const env = { PARALLAX_PORT: String(port), PARALLAX_ADMIN_KEY: `prx_usr_${randomBytes(24).toString('hex')}` };
  const api = createParallax({ baseUrl: url, apiKey: env.PARALLAX_ADMIN_KEY });

  const setting = { world, url, env, api };
  const databaseUrl = size === 'embedded' ? undefined : await scratchDatabase(servers);
  const processes = await (databaseUrl
    ? startServerAndRunner(setting, databaseUrl, size === 'redis' ? servers.redisUrl : undefined)
    : startAllInOne(setting));

  const { webhookUrl } = await Object.values(processes)[0].until('its first poll', async () => {
    const [project] = (await api.listProjects()).projects;
    return project.lastPolledAt && project.openItems === world.repo.items.length && project;
  });
  return { webhookUrl, writesBack: true, processes, api, databaseUrl };
}
