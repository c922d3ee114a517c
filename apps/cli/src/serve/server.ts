import { openServer, parseServerConfig, type Server, type ServerConfig } from '#apps/server';
import { lockFolder, readLogin, saveLogin, SetupError, type Settings } from '#config';
import { announce } from './announce.js';
import { prepareProcess, readConfigFile, stopOnSignal, tell, type Surroundings } from './process.js';

/** Held for life by the one server that the folder's saved login points to. Throws when another has it. */
export const lockAsServer = ({ dataDir }: Settings) => lockFolder(dataDir, 'server');

async function open(surroundings: Surroundings, config: ServerConfig | undefined): Promise<Server> {
  const opened = await openServer({ ...surroundings, config });
  const adminKey = opened.newAdminKey;
  if (adminKey) tell(surroundings.settings, `\nYour admin key, shown only this once:\n\n  ${adminKey}`, { adminKey });
  return opened;
}

/** Opens the server, and leaves its address and admin key where the client verbs look. Needs `lockAsServer`. */
export async function openAndSaveLogin(surroundings: Surroundings, config: ServerConfig | undefined): Promise<Server> {
  const { dataDir, adminKey } = surroundings.settings;
  const earlierKey = adminKey ?? readLogin(dataDir)?.apiKey;
  const opened = await open(surroundings, config);
  saveLogin(dataDir, { apiUrl: opened.localUrl, apiKey: opened.newAdminKey ?? earlierKey });
  return opened;
}

/** Replicas on Postgres may share a data folder. The first one's login stands. */
function isFirstInFolder(settings: Settings): boolean {
  try {
    lockAsServer(settings);
    return true;
  } catch (error) {
    if (error instanceof SetupError && settings.databaseUrl) return false;
    throw error;
  }
}

export async function server(options: { config?: string }): Promise<void> {
  const surroundings = prepareProcess();
  const { settings, logger } = surroundings;
  const file = readConfigFile(settings, options.config);
  const config = file?.check({ server: parseServerConfig(file) }).server;
  const opening = (isFirstInFolder(settings) ? openAndSaveLogin : open)(surroundings, config);
  const starting = opening.then(async (opened) => (await opened.startWorking(), opened));
  stopOnSignal(logger, async () => (await starting).close());
  await announce(settings, await starting, file);
}
