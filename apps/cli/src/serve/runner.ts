import { parseRunnerConfig, startRunner } from '#apps/runner';
import { defaultConfigPath, SetupError } from '#config';
import { spellWith } from '../invocation.js';
import { prepareProcess, readConfigFile, stopOnSignal } from './process.js';

export async function runner(options: { config?: string }): Promise<void> {
  const { settings, logger, secrets } = prepareProcess();
  const { apiUrl: serverUrl, apiKey, dataDir, runnerName: name } = settings;
  if (!serverUrl || !apiKey?.startsWith('prx_rnr_')) {
    throw new SetupError(
      'A runner needs PARALLAX_API_URL, and a runner key (prx_rnr_…) in PARALLAX_API_KEY. ' +
        `Make one where the server runs: ${spellWith({})('keys create --scope runner')}`,
    );
  }
  const file = readConfigFile(settings, options.config);
  if (!file)
    throw new SetupError(
      `A runner needs a config file that lists its agents: ${defaultConfigPath(settings)}, or --config.`,
    );
  const { agents } = file.check({ agents: parseRunnerConfig(file) });

  const started = await startRunner({ serverUrl, apiKey, dataDir, name, agents, secrets: [...secrets], logger });
  stopOnSignal(logger, () => started.stop());
  await started.ready;
  logger.info(`Offering ${agents.map(({ profile }) => profile).join(', ') || 'no agents'} to ${serverUrl}`);
}
