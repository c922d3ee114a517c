import { resolve } from 'node:path';
import which from 'which';
import { typedPath } from '../../invocation.js';
import { failed, passed } from '../check.js';
import { canonical, isFolder, type AgentCheck, type AgentOf } from './agent-check.js';

/** An agent with repositories has no fixed folder, since each of its runs gets a lane. */
export const ownFolderOf = ({ cwd, repositories }: Pick<AgentOf<'command'>, 'cwd' | 'repositories'>) =>
  cwd && !repositories?.length ? canonical(typedPath(cwd)) : undefined;

export async function checkProgram(
  agent: Pick<AgentOf<'command'>, 'cwd' | 'env'>,
  [program = '']: string[],
  subject: string,
) {
  const folder = typedPath(agent.cwd ?? '.');
  if (!isFolder(folder))
    return failed(subject, `Its cwd, ${folder}, is not a folder.`, "Make the folder, or correct the agent's cwd.");
  const wanted = program.includes('/') ? resolve(folder, program) : program;
  const found = await which(wanted, { nothrow: true, path: agent.env?.PATH });
  if (found) return passed(subject, `Runs ${found}`);
  const fix = 'Install it, make it executable, or give its full path in command.';
  return failed(subject, `There is no program "${program}" that can be run.`, fix, 'no_program');
}

export const command: AgentCheck<AgentOf<'command'>> = {
  check: (agent, subject) => checkProgram(agent, agent.command, subject),
  workingFolder: ownFolderOf,
  workingFolderSetting: 'cwd in the config file',
};

export const shell: AgentCheck<AgentOf<'shell'>> = {
  check: (agent, subject) => checkProgram(agent, ['/bin/sh'], subject),
  // A shell agent is meant to share the folder of the agent whose work it checks.
  workingFolder: () => undefined,
  workingFolderSetting: 'cwd',
};
