import { parseRunnerConfig, secretsOfAgents, startRunner, type Grace, type RunnerConfig } from '#apps/runner';
import { defaultConfigPath, secretsInConfig, SetupError, type ConfigFile } from '#platform/config';
import type { AgentConfig } from '#runner/executors';
import { keepNewSpaceSmall } from '../engine.js';
import { findRunnerLogin } from '../lifecycle/mode.js';
import { isolationFor } from './isolation.js';
import { manageProcess } from './managed-process.js';
import { prepareProcess, readConfigFile, type ProcessContext } from './process.js';

const configIn = (file: ConfigFile) => file.check({ runner: parseRunnerConfig(file) }).runner;

/** Starts a runner on this machine's settings. `reconfigure` puts a changed config in force. */
export async function startOwnRunner(
  { settings, logger, secrets }: ProcessContext,
  login: { serverUrl: string; apiKey: string },
  file: ConfigFile,
  config: RunnerConfig,
) {
  const { dataDir, runnerName: name } = settings;
  const isolation = isolationFor(settings, file.path);
  const started = await startRunner({ ...login, ...config, dataDir, name, secrets: [...secrets], logger, isolation });
  const reconfigure = ({ agents, repositories, beads }: RunnerConfig) => {
    started.setBeadsStores(beads);
    return started.setAgents(agents, [...secrets], repositories);
  };
  return { ...started, reconfigure };
}

export async function runner(options: { config?: string }): Promise<void> {
  const context = prepareProcess();
  keepNewSpaceSmall();
  const { settings, logger, secrets } = context;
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
  const config = configIn(file);
  learnSecrets(file, config.agents);
  const started = await startOwnRunner(context, { serverUrl, apiKey }, file, config);
  const managed = {
    stop: (grace: Grace) => started.stop(grace),
    async reload(changed: ConfigFile) {
      const next = configIn(changed);
      learnSecrets(changed, next.agents);
      const login = findRunnerLogin(settings);
      await started.reconfigure(next);
      const isSameLogin = login.apiUrl === serverUrl && login.apiKey === apiKey;
      return {
        holds: { agent: next.agents },
        warnings: isSameLogin ? [] : ['The server or the runner key has changed, which takes a restart.'],
      };
    },
  };
  const report = manageProcess(context, { mode: 'runner', named: options.config, file }, Promise.resolve(managed));
  report({ phase: 'connecting', url: serverUrl });
  await started.ready;
  logger.info(`Offering ${config.agents.map(({ profile }) => profile).join(', ') || 'no agents'} to ${serverUrl}`);
  report({ phase: 'ready' });
}
