import { tmpdir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { newId } from '#rules';
import { codingEnvironment, loginFileOf } from '#runner/executors';
import { RunProcess, type Isolation } from '#runner/processes';
import type { CodingAgent } from '../../finders/coding-clis.js';
import { typedPath } from '../../invocation.js';

const TIMEOUT_MS = 30_000;
const MOST_CHARACTERS = 4000;

/** Runs the agent's CLI with these arguments, and with the sandbox, home folder and login that a run would have. */
export async function askCli(agent: CodingAgent, args: string[], isolation: Isolation) {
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
    await Promise.race([child.exited, sleep(TIMEOUT_MS, undefined, { ref: false })]);
    await child.end({ giveUp: AbortSignal.timeout(TIMEOUT_MS) });
    child.close();
    return { ...said, hasSucceeded: child.exitCode === 0 };
  } finally {
    await isolation.forget(runId);
  }
}
