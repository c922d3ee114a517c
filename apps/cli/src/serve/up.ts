import { parseRunnerConfig, secretsOfAgents, type Grace } from '#apps/runner';
import { parseServerConfig } from '#domain/server-config';
import { ConfigFile, defaultConfigPath, makeFolder, replaceFileSync, type Settings } from '#platform/config';
import { announce } from './announce.js';
import { manageProcess } from './managed-process.js';
import { prepareProcess, readConfigFile, type ProcessContext } from './process.js';
import { startOwnRunner } from './runner.js';
import { lockAsServer, openAndSaveLogin } from './server.js';
import { STARTER_CONFIG } from './starter-config.js';

function writeStarterConfig(settings: Settings): ConfigFile {
  const path = defaultConfigPath(settings);
  makeFolder(settings.dataDir);
  replaceFileSync(path, STARTER_CONFIG);
  return ConfigFile.read(path);
}

const sectionsOf = (file: ConfigFile) => file.check({ config: parseServerConfig(file), own: parseRunnerConfig(file) });

/** A server and a runner in one process. The runner speaks HTTP to the server, as a remote one would. */
export async function startAllInOne(context: ProcessContext, file: ConfigFile) {
  const { config, own } = sectionsOf(file);
  const { agents } = own;
  // The lock precedes every write. On Postgres, nothing else keeps a second `up` from applying its config.
  const unlock = lockAsServer(context.settings);
  const server = await openAndSaveLogin(context, config);
  try {
    server.alsoMask(secretsOfAgents(agents));
    const login = { serverUrl: server.localUrl, apiKey: await server.localRunnerKey() };
    const runner = await startOwnRunner(context, login, file, own);
    // The runner connects before the queues start, so that a healthy server already knows its agents.
    await runner.ready;
    await server.startWorking();
    const reload = async (changed: ConfigFile) => {
      const { config, own } = sectionsOf(changed);
      // The server goes first, since only it can still refuse the config.
      await server.applyConfig(config);
      server.alsoMask(secretsOfAgents(own.agents));
      await runner.reconfigure(own);
      const holds = { agent: own.agents, project: config.projects, route: config.routes };
      return { holds, warnings: await server.warnAbout(config) };
    };
    return { server, agents, reload, unlock, stop: (grace?: Grace) => runner.stop(grace).then(server.close) };
  } catch (error) {
    await server.close();
    throw error;
  }
}

export async function up(options: { config?: string }): Promise<void> {
  const context = prepareProcess();
  const { settings } = context;
  const file = readConfigFile(settings, options.config) ?? writeStarterConfig(settings);
  const starting = startAllInOne(context, file);
  const report = manageProcess(context, { mode: 'all-in-one', named: options.config, file }, starting);
  const { server, agents } = await starting;
  await announce(settings, server, file, agents);
  report({ phase: 'ready', url: server.publicUrl });
}
