import { resolve } from 'node:path';
import which from 'which';
import { typedPath } from '../../invocation.js';
import { failed, passed } from '../check.js';
import { canonical, isFolder, type AgentCheck, type AgentOf } from './agent-check.js';

/** With repositories, each run has a lane instead. */
export const ownFolderOf = ({ cwd, repositories }: Pick<AgentOf<'command'>, 'cwd' | 'repositories'>) =>
  cwd && !repositories?.length ? canonical(typedPath(cwd)) : undefined;

export const command: AgentCheck<AgentOf<'command'>> = {
  async check({ command: [program = ''], cwd = '.', env }, subject) {
    const folder = typedPath(cwd);
    if (!isFolder(folder))
      return failed(subject, `Its cwd, ${folder}, is not a folder.`, "Make the folder, or correct the agent's cwd.");
    const found = await which(program.includes('/') ? resolve(folder, program) : program, {
      nothrow: true,
      path: env?.PATH,
    });
    if (found) return passed(subject, `Runs ${found}`);
    return failed(
      subject,
      `There is no program "${program}" that can be run.`,
      'Install it, make it executable, or give its full path in command.',
      'no_program',
    );
  },
  workplace: ownFolderOf,
  workplaceSetting: 'cwd in the config file',
};
