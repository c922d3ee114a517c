import { childEnvironment, secretsOfChild } from '../child-environment.js';
import { confinementFor, hostOf, waitForSandbox } from '../confining.js';
import type { ExecutorType, RunContext, RunOutcome } from '../executor.js';
import { overrule } from '../run-helpers.js';
import { commandAgentSchema, type CommandAgent } from './command-agent.js';
import { OutputCapture } from './output-capture.js';
import { exitVerdict, OUTPUT_CHARACTERS, settle, supervise } from './supervision.js';

const STDOUT = { kind: 'agent_message', level: 'info', source: 'agent' } as const;

export const command: ExecutorType<typeof commandAgentSchema> = {
  schema: commandAgentSchema,
  enforces: [],
  create: (agent) => ({
    concurrency: agent.concurrency ?? 1,
    resource: `command:${agent.profile}`,
    secrets: secretsOfChild(agent.env),
    execute: (run) => (run.checkpoint === null ? start(agent, run) : settle(run)),
  }),
  settle,
};

async function start(agent: CommandAgent, run: RunContext): Promise<RunOutcome> {
  const ending = await waitForSandbox(run, agent.isolation);
  if (ending) return ending;
  const { repository, isUntrusted, serverUrl, cwd = agent.cwd } = run.request;
  const env = childEnvironment(run.request, agent.env);
  const confinement = confinementFor(run, {
    role: repository ? 'agent' : 'operator',
    name: agent.profile,
    config: agent.isolation,
    cwd,
    repository,
    env,
    ownEnv: agent.env,
    command: agent.command,
    hosts: isUntrusted ? hostOf(serverUrl) : undefined,
  });
  const launch = { command: agent.command, cwd, env, confinement };
  return supervise(run, launch, (child) => {
    const stdout = new OutputCapture(child.stdout, run, STDOUT, OUTPUT_CHARACTERS);
    return {
      begin: () => void child.stdin.end(run.request.prompt),
      conclude(stopped) {
        const own = exitVerdict('The command', child);
        return { ...overrule(own, stopped ?? own), output: stdout.finish().trimEnd() || undefined };
      },
    };
  });
}
