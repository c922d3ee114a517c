import { openServer, type Server } from '#apps/server';
import { parseServerConfig, type ServerConfig } from '#domain/server-config';
import { lockFolder, readLogin, saveLogin, SetupError, type ConfigFile, type Settings } from '#platform/config';
import { isWritingToLog } from '../lifecycle/log-file.js';
import { announce } from './announce.js';
import { manageProcess } from './managed-process.js';
import { prepareProcess, printNotice, readConfigFile, type ProcessContext } from './process.js';

/** The server that the folder's saved login points to holds this lock for life. Throws if another server has it. */
export const lockAsServer = ({ dataDir }: Settings) => lockFolder(dataDir, 'server');

function showNewKey({ settings }: ProcessContext, opened: Server): Server {
  const adminKey = opened.newAdminKey;
  if (adminKey) printNotice(settings, `\nYour admin key, shown only this once:\n\n  ${adminKey}`, { adminKey });
  return opened;
}

/** Opens the server, and leaves its address and admin key where the client verbs look. Needs `lockAsServer`. */
export async function openAndSaveLogin(context: ProcessContext, config: ServerConfig | undefined): Promise<Server> {
  const { dataDir, adminKey } = context.settings;
  const earlierKey = adminKey ?? readLogin(dataDir)?.apiKey;
  const opened = await openServer({ ...context, config, saveNewLogin: (login) => saveLogin(dataDir, login) });
  // In the background the key stays out of the log: `start` shows it from the saved login.
  const shown = isWritingToLog(dataDir) ? { ...opened, newAdminKey: undefined } : showNewKey(context, opened);
  saveLogin(dataDir, { apiUrl: opened.localUrl, apiKey: opened.newAdminKey ?? earlierKey });
  return shown;
}

/** Replicas on Postgres may share a data folder. Only the first one saves its login there. */
function isFirstInFolder(settings: Settings): boolean {
  try {
    lockAsServer(settings);
    return true;
  } catch (error) {
    if (error instanceof SetupError && settings.databaseUrl) return false;
    throw error;
  }
}

const configIn = (file: ConfigFile) => file.check({ server: parseServerConfig(file) }).server;

async function reload(server: Server, file: ConfigFile) {
  const config = configIn(file);
  await server.applyConfig(config);
  return { holds: { project: config.projects, route: config.routes }, warnings: await server.warnAbout(config) };
}

export async function server(options: { config?: string }): Promise<void> {
  const context = prepareProcess();
  const { settings } = context;
  const file = readConfigFile(settings, options.config);
  const config = file && configIn(file);
  const opening = isFirstInFolder(settings)
    ? openAndSaveLogin(context, config)
    : openServer({ ...context, config }).then((opened) => showNewKey(context, opened));
  const starting = opening.then(async (opened) => (await opened.startWorking(), opened));
  const report = manageProcess(
    context,
    { mode: 'server', named: options.config, file },
    starting.then((opened) => ({ stop: opened.close, reload: (changed) => reload(opened, changed) })),
  );
  const started = await starting;
  await announce(settings, started, file);
  report({ phase: 'ready', url: started.publicUrl });
}
