import { startRunner } from '#apps/runner';
import { createLogger } from '#platform/config';
import { Isolation } from '#runner/processes';
import { Product } from './product.js';
import { scratchFolder } from './storage.js';

/** `parallax runner` as a process of its own, with a key of its own. Not yet started. */
export async function prepareRunner(server, name, agents, { config = {}, env = {} } = {}) {
  const { key } = await server.api.createKey({ body: { scope: 'runner', name } });
  const login = { PARALLAX_API_URL: server.url, PARALLAX_API_KEY: key, PARALLAX_RUNNER_NAME: name };
  return Product.prepare({ verb: 'runner', config: { ...config, agents }, env: { ...login, ...env } });
}

/** A further runner of Hermes agents, in this process. Not yet started. Once it stops, the server hears no more of it. */
export async function prepareRunnerInProcess(server, name, agents) {
  const { key: apiKey } = await server.api.createKey({ body: { scope: 'runner', name } });
  const [dataDir, logger] = [scratchFolder(), createLogger({ level: 'silent' })];
  const isolation = new Isolation(dataDir, false, []);
  let running;
  return {
    async start() {
      running = await startRunner({
        serverUrl: server.url,
        apiKey,
        name,
        dataDir,
        agents,
        secrets: [],
        isolation,
        logger,
      });
      await running.ready;
    },
    stop: () => running?.stop(),
  };
}
