import { dirname, resolve } from 'node:path';
import type { z } from 'zod';
import { expandHome, type ConfigFile } from '#platform/config';
import { allParsed, parseWith, suggest, type Parsed, type Problem } from '#rules';
import { beadsStoresSchema, type BeadsStoreConfig } from '#runner/core';
import { agentsSchema, createExecutor, type AgentConfig } from '#runner/executors';
import { repositoriesOf, repositoriesSchema, type RepositoryConfig } from '#runner/lanes';

export interface RunnerConfig {
  agents: AgentConfig[];
  /** The paths of the repositories and of the beads stores are absolute. */
  repositories: RepositoryConfig[];
  beads: BeadsStoreConfig[];
}

/** Parses a section whose entries have a `path`, and makes each path absolute. */
function parseWithPaths<Entry extends { path: string }>(
  file: ConfigFile,
  name: 'beads' | 'repositories',
  schema: z.ZodType<Entry[]>,
): Parsed<Entry[]> {
  const parsed = file.section(name, (entries) => parseWith(schema, entries));
  const absolute = (entry: Entry) => ({ ...entry, path: resolve(dirname(file.path), expandHome(entry.path)) });
  return parsed.ok ? { ok: true, value: parsed.value.map(absolute) } : parsed;
}

export const parseRepositories = (file: ConfigFile) => parseWithPaths(file, 'repositories', repositoriesSchema);

function unknownRepositories({ agents, repositories }: RunnerConfig): Problem[] {
  const known = repositories.map(({ name }) => name);
  return agents.flatMap((agent, index) =>
    repositoriesOf(agent).flatMap((name, place) => {
      const message = `"${name}" is not among this file's repositories.${suggest(name, known)}`;
      return known.includes(name) ? [] : { path: ['agents', index, 'repositories', place], message };
    }),
  );
}

/** The secrets include those that agents inherit from the runner's environment, such as a model's token. */
export const secretsOfAgents = (agents: AgentConfig[]) => agents.flatMap((agent) => createExecutor(agent).secrets);

export function parseRunnerConfig(file: ConfigFile): Parsed<RunnerConfig> {
  const parsed = allParsed<RunnerConfig>({
    agents: file.section('agents', (entries) => parseWith(agentsSchema, entries)),
    repositories: parseRepositories(file),
    beads: parseWithPaths(file, 'beads', beadsStoresSchema),
  });
  const problems = parsed.ok ? unknownRepositories(parsed.value) : [];
  return problems.length ? { ok: false, problems } : parsed;
}
