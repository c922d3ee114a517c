import { execFile } from 'node:child_process';
import { tmpdir } from 'node:os';
import { promisify } from 'node:util';
import { codingEnvironment, withheldKeyAdvice } from '#executors';
import { messageOf } from '#rules';
import { CODING_CLIS, installAdvice, type CodingAgent } from '../../finders/coding-clis.js';
import { typedPath } from '../../invocation.js';
import { failed, passed, warning } from '../check.js';
import type { AgentCheck } from './agent-check.js';
import { command, ownFolderOf } from './command.js';

const VERSION_PATIENCE_MS = 30_000;

/** Each exits with 1 when the CLI is not signed in, and calls no model. */
const SIGN_IN_STATUS: Record<string, string[]> = { claude: ['auth', 'status'], codex: ['login', 'status'] };

export const coding: AgentCheck<CodingAgent> = {
  async check(agent, subject, machine) {
    const { executor, command: words = [executor], cwd } = agent;
    const found = await command.check({ ...agent, executor: 'command', command: words }, subject, machine);
    if (executor === 'acp') return found;
    const reinstall = `Run: ${installAdvice(executor)}`;
    if (found.code === 'no_program') return { ...found, fix: `${reinstall}, or give its full path in command.` };
    if (found.status !== 'ok') return found;

    const [program = '', ...args] = words;
    const options = { cwd: typedPath(cwd ?? tmpdir()), env: codingEnvironment(agent), timeout: VERSION_PATIENCE_MS };
    try {
      const { stdout } = await promisify(execFile)(program, [...args, '--version'], options);
      const version = /\d+\.\d+\.\S+/.exec(stdout)?.[0] ?? 'of an unknown version';
      const detail = `${found.detail}, ${CODING_CLIS[executor].title} ${version}`;
      const advice = withheldKeyAdvice(agent);
      const isSignedOut = () =>
        promisify(execFile)(program, [...args, ...(SIGN_IN_STATUS[executor] ?? [])], options).then(
          () => false,
          () => true,
        );
      if (advice && (await isSignedOut())) return warning(subject, `${detail}. It is not signed in.`, advice);
      return passed(subject, detail);
    } catch (error) {
      return failed(subject, `It does not start: ${messageOf(error).trim()}`, reinstall, 'broken');
    }
  },
  workplace: ownFolderOf,
  workplaceSetting: command.workplaceSetting,
};
