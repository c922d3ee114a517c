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

const NETWORK_COMMAND = /\b(?:gh (?:api|issue|label|pr|repo|run|search)|git (?:clone|fetch|pull|push))\b|`gh`/g;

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

function ghProblem({ profile, executor, repositories, env = {}, isolation }: Agent, isUntrusted: boolean) {
  // Hermes is not ours to confine, and the operator's own programs keep the home folder.
  if (['hermes', 'shell'].includes(executor) || (executor === 'command' && !repositories?.length)) return undefined;
  const { read = [], write = [], hosts = [] } = typeof isolation === 'object' ? isolation : {};
  const hasToken = Object.keys(env).some((name) => /^(GH|GITHUB)_(ENTERPRISE_)?TOKEN$/.test(name));
  if (!hasToken && ![...read, ...write].some((path) => /(^~|\/\.config|\/gh(\/hosts\.yml)?)\/?$/.test(path)))
    return {
      problem: `The prompt asks for gh, but the sandbox of ${profile} hides your login to it.`,
      fix: "Give the agent a token of its own, with env: { GH_TOKEN: '${AGENT_GH_TOKEN}' }.",
    };
  if (!isUntrusted || hosts.length) return undefined;
  return {
    problem: `The prompt asks for gh, but on a stranger's work the sandbox keeps ${profile} from GitHub.`,
    fix: 'To allow it, give the agent isolation: { hosts: [api.github.com, github.com] }.',
  };
}

/** Why the agent cannot do what the prompt asks, and the cure. It would otherwise finish with the work undone. */
export function promptProblem(agent: Agent, prompt: string, isolation: Isolation, isUntrusted = false) {
  const commands = (prompt.match(NETWORK_COMMAND) ?? []).map((command) => command.replaceAll('`', ''));
  const isConfined = isolation.isOn(agent.isolation);
  const offline =
    agent.executor === 'codex' && commands[0] ? networkProblem(agent, commands[0], isConfined) : undefined;
  const needsGh = isConfined && commands.some((command) => command.startsWith('gh'));
  return offline ?? (needsGh ? ghProblem(agent, isUntrusted) : undefined);
}
