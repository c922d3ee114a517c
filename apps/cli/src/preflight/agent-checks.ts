import { descriptionOf, serverOf, type Located } from '#descriptions';
import { accountsOf, accountsOn } from '#rules';
import type { AgentConfig } from '#runner/executors';
import { listedWithAnd } from '../words.js';
import type { AgentCheck, AgentOf } from './agents/agent-check.js';
import { coding } from './agents/coding.js';
import { command, shell } from './agents/command.js';
import { hermes } from './agents/hermes.js';
import { failed, skipped, warning, type Check } from './check.js';

/** A new executor is a file in `agents`, and an entry here. */
const AGENT_CHECKS: { [Name in AgentConfig['executor']]: AgentCheck<AgentOf<Name>> } = {
  hermes,
  command,
  shell,
  claude: coding,
  codex: coding,
  opencode: coding,
  acp: coding,
};

const checkOf = ({ executor }: AgentConfig): AgentCheck<AgentConfig> => AGENT_CHECKS[executor];

export const checkAgents: Check = async (machine) => {
  const { agents, mode, commandLine } = machine;
  if (agents?.length === 0)
    return [(mode === 'runner' ? failed : warning)('agents', 'The config lists none.', `Run: ${commandLine('init')}`)];
  const findings = await Promise.all(
    (agents ?? []).map(async (agent) => {
      const subject = `agent ${agent.profile}`;
      return agent.enabled === false
        ? skipped(subject, 'It is disabled.')
        : checkOf(agent).check(agent, subject, machine);
    }),
  );
  return findings.flat();
};

export const checkWorkingFolders: Check = (machine) => {
  const sharers = new Map<string, AgentConfig[]>();
  for (const agent of machine.agents?.filter(({ enabled }) => enabled !== false) ?? []) {
    const place = checkOf(agent).workingFolder(agent, machine);
    if (place) sharers.set(place, [...(sharers.get(place) ?? []), agent]);
  }
  return [...sharers]
    .filter(([, agents]) => agents.length > 1)
    .map(([place, agents]) => {
      const names = listedWithAnd(agents.map(({ profile }) => profile));
      const settings = [...new Set(agents.map((agent) => checkOf(agent).workingFolderSetting))].join(', or ');
      return warning(
        'working directory',
        `${names} share ${place}, so runs at the same time can overwrite each other's files.`,
        `Give each a folder of its own: ${settings}.`,
      );
    });
};

/** Warns of a login that fits no watched server. With several servers, a login without one is trusted on none. */
export const checkAccounts: Check = async ({ agents = [], projects = [] }, api) => {
  const watched: Located[] = [...projects, ...((await api?.listProjects())?.projects ?? [])];
  return agents.flatMap((agent) =>
    accountsOf(agent).flatMap((account) => {
      const own = watched.filter(({ provider }) => provider === account.provider);
      if (!own.length || own.some((project) => accountsOn([account], project, own).length)) return [];
      const { name, account: fields } = descriptionOf(account.provider)!;
      const field = Reflect.get(agent, fields!.id.name) === account.id ? fields!.host.name : "account's host";
      return warning(
        `agent ${agent.profile}, account`,
        `What ${account.id} does on ${name} is not taken for this agent's.`,
        `Set its ${field} to one of ${[...new Set(own.map(serverOf))].join(', ')}.`,
      );
    }),
  );
};
