import { dirname, resolve } from 'node:path';
import { expandHome, type ConfigFile } from '#platform/config';
import { allParsed, parseWith, suggest, type Parsed, type Problem } from '#rules';
import { beadsStoresSchema, type BeadsStoreConfig } from '#runner/core';
import { agentsSchema, createExecutor, type AgentConfig } from '#runner/executors';
import { repositoriesOf, repositoriesSchema, type RepositoryConfig } from '#runner/lanes';

export interface RunnerConfig {
  agents: AgentConfig[];
  /** Their paths are absolute. */
  repositories: RepositoryConfig[];
  /** And so are theirs. */
  beads: BeadsStoreConfig[];
}

const absolute = (file: ConfigFile, path: string) => resolve(dirname(file.path), expandHome(path));

function parseBeadsStores(file: ConfigFile): Parsed<BeadsStoreConfig[]> {
  const parsed = file.section('beads', (entries) => parseWith(beadsStoresSchema, entries));
  if (!parsed.ok) return parsed;
  return { ok: true, value: parsed.value.map((store) => ({ ...store, path: absolute(file, store.path) })) };
}

export function parseRepositories(file: ConfigFile): Parsed<RepositoryConfig[]> {
  const parsed = file.section('repositories', (entries) => parseWith(repositoriesSchema, entries));
  if (!parsed.ok) return parsed;
  return {
    ok: true,
    value: parsed.value.map((repository) => ({ ...repository, path: absolute(file, repository.path) })),
  };
}

function unknownRepositories({ agents, repositories }: RunnerConfig): Problem[] {
  const known = repositories.map(({ name }) => name);
  return agents.flatMap((agent, index) =>
    repositoriesOf(agent).flatMap((name, place) => {
      const message = `"${name}" is not among this file's repositories.${suggest(name, known)}`;
      return known.includes(name) ? [] : { path: ['agents', index, 'repositories', place], message };
    }),
  );
}

/** They include what agents inherit from the runner, such as a model's token, which no file holds. */
export const secretsOfAgents = (agents: AgentConfig[]) => agents.flatMap((agent) => createExecutor(agent).secrets);

export function parseRunnerConfig(file: ConfigFile): Parsed<RunnerConfig> {
  const parsed = allParsed<RunnerConfig>({
    agents: file.section('agents', (entries) => parseWith(agentsSchema, entries)),
    repositories: parseRepositories(file),
    beads: parseBeadsStores(file),
  });
  const problems = parsed.ok ? unknownRepositories(parsed.value) : [];
  return problems.length ? { ok: false, problems } : parsed;
}
