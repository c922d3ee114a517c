import { parseRunnerConfig, secretsOfAgents, startRunner, type Grace } from '#apps/runner';
import { parseServerConfig } from '#domain/server-config';
import { ConfigFile, defaultConfigPath, makeFolder, replaceFileSync, type Settings } from '#platform/config';
import { announce } from './announce.js';
import { isolationFor } from './isolation.js';
import { manageProcess } from './managed-process.js';
import { prepareProcess, readConfigFile, type ProcessContext } from './process.js';
import { lockAsServer, openAndSaveLogin } from './server.js';
import { STARTER_CONFIG } from './starter-config.js';

function writeStarterConfig(settings: Settings): ConfigFile {
  const path = defaultConfigPath(settings);
  makeFolder(settings.dataDir);
  replaceFileSync(path, STARTER_CONFIG);
  return ConfigFile.read(path);
}

function sectionsOf(file: ConfigFile) {
  const { config, runner } = file.check({ config: parseServerConfig(file), runner: parseRunnerConfig(file) });
  return { config, ...runner };
}

/** A server and a runner in one process. The runner speaks HTTP to the server, as a remote one would. */
export async function startAllInOne(context: ProcessContext, file: ConfigFile) {
  const { settings, logger, secrets } = context;
  const { config, agents, repositories, beads } = sectionsOf(file);
  // The lock precedes every write. On Postgres, nothing else keeps a second `up` from applying its config.
  const unlock = lockAsServer(settings);
  const server = await openAndSaveLogin(context, config);
  try {
    server.alsoMask(secretsOfAgents(agents));
    const runner = await startRunner({
      serverUrl: server.localUrl,
      apiKey: await server.localRunnerKey(),
      name: settings.runnerName,
      dataDir: settings.dataDir,
      agents,
      repositories,
      beads,
      secrets: [...secrets],
      logger,
      isolation: isolationFor(settings, file.path),
    });
    // The runner connects before the queues start, so that a healthy server already knows its agents.
    await runner.ready;
    await server.startWorking();
    const reload = async (changed: ConfigFile) => {
      const { config, agents, repositories, beads } = sectionsOf(changed);
      // The server goes first, since only it can still refuse the config.
      await server.applyConfig(config);
      server.alsoMask(secretsOfAgents(agents));
      runner.setBeadsStores(beads);
      await runner.setAgents(agents, [...secrets], repositories);
      const holds = { agent: agents, project: config.projects, route: config.routes };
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
