import type { Settings } from '#platform/config';
import { Isolation } from '#runner/processes';

/** The isolation of a runner with these settings and this config file. */
export const isolationFor = ({ dataDir, isIsolatedByDefault }: Settings, configPath: string | undefined) =>
  new Isolation(dataDir, isIsolatedByDefault, configPath ? [configPath] : []);
