import type { AgentConfig } from '#runner/executors';
import type { AgentCheck, AgentOf } from './agents/agent-check.js';
import { coding } from './agents/coding.js';
import { command } from './agents/command.js';
import { hermes } from './agents/hermes.js';
import { shell } from './agents/shell.js';
import { failed, skipped, warning, type Check, type Finding } from './check.js';

/** A new executor is a file in `agents`, and an entry here. */
const AGENT_CHECKS: { [Name in AgentConfig['executor']]: AgentCheck<AgentOf<Name>, Finding | Finding[]> } = {
  hermes,
  command,
  shell,
  claude: coding,
  codex: coding,
  opencode: coding,
  acp: coding,
};

const checkOf = ({ executor }: AgentConfig): AgentCheck<AgentConfig, Finding | Finding[]> => AGENT_CHECKS[executor];

export const checkAgents: Check = async (machine) => {
  const { agents, mode, spell } = machine;
  if (agents?.length === 0)
    return [(mode === 'runner' ? failed : warning)('agents', 'The config lists none.', `Run: ${spell('init')}`)];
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

export const checkWorkplaces: Check = (machine) => {
  const sharers = new Map<string, AgentConfig[]>();
  for (const agent of machine.agents?.filter(({ enabled }) => enabled !== false) ?? []) {
    const place = checkOf(agent).workplace(agent, machine);
    if (place) sharers.set(place, [...(sharers.get(place) ?? []), agent]);
  }
  return [...sharers]
    .filter(([, agents]) => agents.length > 1)
    .map(([place, agents]) => {
      const names = new Intl.ListFormat('en').format(agents.map(({ profile }) => profile));
      const settings = [...new Set(agents.map((agent) => checkOf(agent).workplaceSetting))].join(', or ');
      return warning(
        'working directory',
        `${names} share ${place}, so runs at the same time can overwrite each other's files.`,
        `Give each a folder of its own: ${settings}.`,
      );
    });
};
