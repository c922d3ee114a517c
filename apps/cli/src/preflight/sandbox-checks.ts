import { existsSync } from 'node:fs';
import { expandHome } from '#platform/config';
import type { AgentConfig } from '#runner/executors';
import { hasCommands, type RepositoryConfig } from '#runner/lanes';
import { sandboxProblem, type IsolationConfig } from '#runner/processes';
import { listedWithAnd } from '../words.js';
import { failed, passed, skipped, warning, type Check, type Finding } from './check.js';

interface Confinable {
  /** Such as `agent coder`. */
  name: string;
  config: IsolationConfig;
}

/** The agents and repositories for which the runner starts processes. */
export const confinablesOf = (agents: AgentConfig[] = [], repositories: RepositoryConfig[] = []): Confinable[] => [
  ...agents.flatMap((agent) =>
    agent.executor === 'hermes' || agent.enabled === false
      ? []
      : { name: `agent ${agent.profile}`, config: agent.isolation },
  ),
  ...repositories.filter(hasCommands).map(({ name, isolation }) => ({ name: `repository ${name}`, config: isolation })),
];

const listed = (all: Confinable[]) => listedWithAnd(all.map(({ name }) => name));

function checkGrants({ name, config }: Confinable): Finding[] {
  const { read = [], write = [] } = typeof config === 'object' ? config : {};
  const missing = [...new Set([...read, ...write])].filter((path) => !existsSync(expandHome(path)));
  if (!missing.length) return [];
  const detail = `Nothing is granted by a path that does not exist: ${missing.join(', ')}.`;
  return [warning(`${name}, grants`, detail, 'Make the file or folder, or correct the path in its isolation.')];
}

async function trySandbox(confined: Confinable[]): Promise<Finding> {
  const found = await sandboxProblem();
  return found
    ? failed('sandbox', found.problem, found.fix, found.code)
    : passed('sandbox', `It starts, and confines ${listed(confined)}`);
}

export const checkSandbox: Check = async ({ agents, repositories, isolation, settings }) => {
  const all = confinablesOf(agents, repositories);
  const confined = all.filter(({ config }) => isolation.isOn(config));
  const free = all.filter(({ config }) => !isolation.isOn(config));
  const cause = settings.isIsolatedByDefault ? 'isolation: none' : 'PARALLAX_ISOLATION=none';
  return [
    ...(confined.length ? [await trySandbox(confined)] : []),
    ...(free.length ? [skipped('isolation', `With ${cause}, nothing confines ${listed(free)}.`)] : []),
    ...confined.flatMap(checkGrants),
  ];
};
