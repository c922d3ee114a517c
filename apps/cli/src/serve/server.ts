import { openServer, parseServerConfig, type Server, type ServerConfig } from '#apps/server';
import { readLogin, saveLogin } from '#config';
import { announce } from './announce.js';
import { prepareProcess, readConfigFile, stopOnSignal, type Surroundings } from './process.js';

/** Opens the server, and leaves its address and admin key where the client verbs look for them. */
export async function openAndSaveLogin(surroundings: Surroundings, config: ServerConfig | undefined): Promise<Server> {
  const { dataDir, adminKey } = surroundings.settings;
  const earlierKey = readLogin(dataDir)?.apiKey;
  const opened = await openServer({ ...surroundings, config });
  saveLogin(dataDir, { apiUrl: opened.localUrl, apiKey: adminKey ?? opened.newAdminKey ?? earlierKey });
  if (opened.newAdminKey) console.log(`\nYour admin key, shown only this once:\n\n  ${opened.newAdminKey}\n`);
  return opened;
}

export async function server(options: { config?: string }): Promise<void> {
  const surroundings = prepareProcess();
  const file = readConfigFile(surroundings.settings, options.config);
  const config = file?.check({ server: parseServerConfig(file) }).server;
  const opened = await openAndSaveLogin(surroundings, config);
  stopOnSignal(surroundings.logger, opened.close);
  await opened.startWorking();
  await announce(surroundings.settings, opened, file);
}
