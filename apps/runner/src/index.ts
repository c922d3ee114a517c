import type { ConfigFile } from '#config';
import { agentsSchema, type AgentConfig } from '#executors';
import { parseWith, type Parsed } from '#rules';

export { startRunner, type Runner } from '#runner';

export function parseRunnerConfig(file: ConfigFile): Parsed<AgentConfig[]> {
  return file.section('agents', (entries) => parseWith(agentsSchema, entries));
}
