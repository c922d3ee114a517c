import { parseRunnerConfig, secretsOfAgents, startRunner, type Grace } from '#apps/runner';
import { defaultConfigPath, secretsInConfig, SetupError, type ConfigFile } from '#platform/config';
import type { AgentConfig } from '#runner/executors';
import { spareHttpParser } from '../engine.js';
import { findRunnerLogin } from '../lifecycle/mode.js';
import { isolationFor } from './isolation.js';
import { manageProcess } from './managed-process.js';
import { prepareProcess, readConfigFile } from './process.js';

const configIn = (file: ConfigFile) => file.check({ runner: parseRunnerConfig(file) }).runner;

export async function runner(options: { config?: string }): Promise<void> {
  const context = prepareProcess();
  spareHttpParser();
  const { settings, logger, secrets } = context;
  const { dataDir, runnerName: name } = settings;
  const { apiUrl: serverUrl, apiKey } = findRunnerLogin(settings);
  secrets.add(apiKey);
  const file = readConfigFile(settings, options.config);
  if (!file)
    throw new SetupError(
      `A runner needs a config file that lists its agents: ${defaultConfigPath(settings)}, or --config.`,
    );
  function learnSecrets(read: ConfigFile, offered: AgentConfig[]): void {
    for (const secret of [...secretsInConfig(read), ...secretsOfAgents(offered)]) secrets.add(secret);
  }
  const { agents, repositories, beads } = configIn(file);
  learnSecrets(file, agents);

  const started = await startRunner({
    serverUrl,
    apiKey,
    dataDir,
    name,
    agents,
    repositories,
    beads,
    secrets: [...secrets],
    logger,
    isolation: isolationFor(settings, file.path),
  });
  const managed = {
    stop: (grace: Grace) => started.stop(grace),
    async reload(changed: ConfigFile) {
      const { agents: agent, repositories, beads } = configIn(changed);
      learnSecrets(changed, agent);
      const login = findRunnerLogin(settings);
      started.setBeadsStores(beads);
      await started.setAgents(agent, [...secrets], repositories);
      const isSameLogin = login.apiUrl === serverUrl && login.apiKey === apiKey;
      return {
        holds: { agent },
        warnings: isSameLogin ? [] : ['The server or the runner key has changed, which takes a restart.'],
      };
    },
  };
  const report = manageProcess(context, { mode: 'runner', named: options.config, file }, Promise.resolve(managed));
  report({ phase: 'connecting', url: serverUrl });
  await started.ready;
  logger.info(`Offering ${agents.map(({ profile }) => profile).join(', ') || 'no agents'} to ${serverUrl}`);
  report({ phase: 'ready' });
}
