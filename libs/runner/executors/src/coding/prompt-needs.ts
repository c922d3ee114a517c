import { sourcesWith, type SourceWith } from '#descriptions';
import type { Isolation, IsolationConfig } from '#runner/processes';

interface Agent {
  profile: string;
  executor: string;
  env?: Record<string, string> | undefined;
  isolation?: IsolationConfig;
  repositories?: string[] | undefined;
  sandbox?: string | undefined;
  network?: boolean | undefined;
}

const WITH_TOOLS = sourcesWith('tool');

const NETWORK_COMMAND = new RegExp(
  [
    String.raw`\bgit (?:clone|fetch|pull|push)\b`,
    ...WITH_TOOLS.map(({ tool: { program, commands } }) => `\\b${program} (?:${commands.join('|')})\\b|\`${program}\``),
  ].join('|'),
  'g',
);

function networkProblem({ profile, sandbox, network }: Agent, command: string, isConfined: boolean) {
  if (network || sandbox === 'danger-full-access') return undefined;
  const isByDefault = network === undefined && sandbox !== 'read-only';
  // Parallax's sandbox leaves the network open by default, and Codex's own does not.
  if (isConfined && isByDefault) return undefined;
  const unless = isByDefault ? ", unless Codex's own config allows it" : '';
  return {
    problem: `The prompt asks for "${command}", but the sandbox of ${profile} has no network${unless}.`,
    fix: `Set network: true on the agent${sandbox === 'read-only' ? ', with sandbox: workspace-write' : ''}.`,
  };
}

function toolProblem(agent: Agent, { name, tool }: SourceWith<'tool'>, isUntrusted: boolean) {
  const { profile, executor, repositories, env = {}, isolation } = agent;
  // Hermes is not ours to confine, and the operator's own programs keep the home folder.
  if (['hermes', 'shell'].includes(executor) || (executor === 'command' && !repositories?.length)) return undefined;
  const { read = [], write = [], hosts = [] } = typeof isolation === 'object' ? isolation : {};
  const hasToken = tool.tokenVariables.some((variable) => variable in env);
  const [variable] = tool.tokenVariables;
  if (!hasToken && ![...read, ...write].some((path) => tool.loginPaths.test(path)))
    return {
      problem: `The prompt asks for ${tool.program}, but the sandbox of ${profile} hides your login to it.`,
      fix: `Give the agent a token of its own, with env: { ${variable}: '\${AGENT_${variable}}' }.`,
    };
  if (!isUntrusted || hosts.length) return undefined;
  return {
    problem: `The prompt asks for ${tool.program}, but on a stranger's work the sandbox keeps ${profile} from ${name}.`,
    fix: `To allow it, give the agent isolation: { hosts: [${tool.hosts.join(', ')}] }.`,
  };
}

/** Why the agent cannot do what the prompt asks, and the cure. It would otherwise finish with the work undone. */
export function promptProblem(agent: Agent, prompt: string, isolation: Isolation, isUntrusted = false) {
  const commands = (prompt.match(NETWORK_COMMAND) ?? []).map((command) => command.replaceAll('`', ''));
  const isConfined = isolation.isOn(agent.isolation);
  const offline =
    agent.executor === 'codex' && commands[0] ? networkProblem(agent, commands[0], isConfined) : undefined;
  const asked = WITH_TOOLS.find(({ tool }) => commands.some((command) => command.split(' ')[0] === tool.program));
  return offline ?? (isConfined && asked ? toolProblem(agent, asked, isUntrusted) : undefined);
}
