import { tmpdir } from 'node:os';
import { clipToLine, newId, shellWord } from '#rules';
import { codingEnvironment, loginFileOf, withheldKeyAdvice } from '#runner/executors';
import { RunProcess, sandboxProblem, waitAtMost, type Isolation } from '#runner/processes';
import { CODING_CLIS, installAdvice, type CodingAgent, type CodingCli } from '../../finders/coding-clis.js';
import { typedPath } from '../../invocation.js';
import { cliOf, hasKey, hasLoginFile } from '../../sign-in/logins.js';
import { failed, passed, skipped, warning, type Finding, type Machine } from '../check.js';
import type { AgentCheck } from './agent-check.js';
import { checkProgram, command, ownFolderOf } from './command.js';

const TIMEOUT_MS = 30_000;
const MOST_CHARACTERS = 4000;

/** Runs the agent's CLI with these arguments, and with the sandbox, home folder and login that a run would have. */
async function askCli(agent: CodingAgent, args: string[], isolation: Isolation) {
  const runId = newId('pxr');
  const program = agent.command ?? [agent.executor];
  const cwd = agent.cwd && typedPath(agent.cwd);
  const env = codingEnvironment(agent);
  try {
    const confinement = isolation.confinementOf({
      runId,
      role: 'agent',
      name: agent.profile,
      config: agent.isolation,
      cwd,
      isReadOnly: true,
      isUntrusted: false,
      env,
      ownEnv: agent.env,
      command: program,
      loginFile: loginFileOf(agent),
      onRefusal: () => undefined,
    });
    const child = await RunProcess.start({
      runId,
      command: [...program, ...args],
      cwd: cwd ?? confinement?.env.TMPDIR ?? tmpdir(),
      env,
      confinement,
    });
    const said = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const)
      child[name].setEncoding('utf8').on('data', (text: string) => {
        said[name] = (said[name] + text).slice(0, MOST_CHARACTERS);
      });
    child.stdin.end();
    await waitAtMost(TIMEOUT_MS, child.exited);
    await child.end({ giveUp: AbortSignal.timeout(TIMEOUT_MS) });
    child.close();
    return { ...said, hasSucceeded: child.exitCode === 0 };
  } finally {
    await isolation.forget(runId);
  }
}

/** None of these calls a model. Those of Claude Code and Codex exit with 1 when they are not signed in. */
const SIGN_IN_STATUS = { claude: ['auth', 'status'], codex: ['login', 'status'], opencode: ['auth', 'list'] };

async function isSignedIn(agent: CodingAgent, cli: CodingCli, isolation: Isolation): Promise<boolean> {
  if (hasKey(agent, cli)) return true;
  if (agent.executor === 'acp') return hasLoginFile(agent, isolation);
  const { hasSucceeded, stdout } = await askCli(agent, SIGN_IN_STATUS[cli], isolation);
  return hasSucceeded && !/\b0 credentials/.test(stdout);
}

/** Turns a good finding into a warning if the agent is not signed in. */
async function judgeLogin(agent: CodingAgent, good: Finding, { isolation, commandLine }: Machine): Promise<Finding> {
  const cli = cliOf(agent);
  const isConfined = isolation.isOn(agent.isolation);
  const signIn = isConfined && `Run: ${commandLine(`sign-in ${shellWord(agent.profile)}`)}`;
  const advice = [signIn, withheldKeyAdvice(agent)].filter(Boolean).join('\n');
  if (!cli || !advice || (await isSignedIn(agent, cli, isolation))) return good;
  const why = isConfined ? ', since its sandbox hides your own login' : '';
  return warning(good.subject, `${good.detail}. It is not signed in${why}.`, advice);
}

export const coding: AgentCheck<CodingAgent> = {
  async check(agent, subject, machine) {
    const { executor, command: words = [executor] } = agent;
    const found = await checkProgram(agent, words, subject);
    if (executor === 'acp') return found.status === 'ok' ? judgeLogin(agent, found, machine) : found;
    const reinstall = `Run: ${installAdvice(executor)}`;
    if (found.code === 'no_program') return { ...found, fix: `${reinstall}, or give its full path in command.` };
    if (found.status !== 'ok') return found;

    const isConfined = machine.isolation.isOn(agent.isolation);
    if (isConfined && (await sandboxProblem()))
      return skipped(subject, `${found.detail}, which can be tried once the sandbox starts.`);
    const { hasSucceeded, stdout, stderr } = await askCli(agent, ['--version'], machine.isolation);
    if (!hasSucceeded) {
      const detail = `It does not start${isConfined ? ' in its sandbox' : ''}: ${clipToLine(stderr.trim() || 'it gave no version', 300)}`;
      const grant = isConfined
        ? '\nIf it works outside, grant the files that it needs: isolation: { read: [PATH] }.'
        : '';
      return failed(subject, detail, reinstall + grant, 'broken');
    }
    const version = /\d+\.\d+\.\S+/.exec(stdout)?.[0] ?? 'of an unknown version';
    return judgeLogin(agent, passed(subject, `${found.detail}, ${CODING_CLIS[executor].title} ${version}`), machine);
  },
  workingFolder: ownFolderOf,
  workingFolderSetting: command.workingFolderSetting,
};
