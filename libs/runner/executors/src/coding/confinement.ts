import { basename } from 'node:path';
import { confinementFor, hostOf } from '../confining.js';
import type { RunContext } from '../executor.js';
import type { CliAgent } from './coding-agent.js';

interface Vendor {
  /** The hosts that serve its models and renew its login. */
  hosts: string[];
  /** Where it keeps a subscription's login, within the home folder. Claude Code takes a token from its `env` instead. */
  loginFile?: string;
}

const ANTHROPIC = ['api.anthropic.com'];
const OPENAI = ['api.openai.com', 'auth.openai.com', 'chatgpt.com'];

const VENDORS: Record<string, Vendor> = {
  claude: { hosts: ANTHROPIC },
  codex: { hosts: OPENAI, loginFile: '.codex/auth.json' },
  opencode: {
    hosts: [...ANTHROPIC, ...OPENAI, 'opencode.ai', 'models.dev', 'openrouter.ai', 'generativelanguage.googleapis.com'],
    loginFile: '.local/share/opencode/auth.json',
  },
};

type AgentCommand = Pick<CliAgent, 'executor' | 'command'>;

/** An ACP agent is known by its program's name, such as `codex-acp`. */
const vendorOf = ({ executor, command = [] }: AgentCommand) =>
  VENDORS[executor] ?? Object.entries(VENDORS).find(([name]) => basename(command[0] ?? '').startsWith(name))?.[1];

export const loginFileOf = (agent: AgentCommand) => vendorOf(agent)?.loginFile;

function modelHosts(agent: CliAgent, env: NodeJS.ProcessEnv): string[] {
  const [aws, google] = [env.AWS_REGION ?? 'us-east-1', env.CLOUD_ML_REGION ?? 'global'];
  return [
    ...(vendorOf(agent)?.hosts ?? []),
    ...Object.entries(env).flatMap(([name, value]) => (name.endsWith('_BASE_URL') ? hostOf(value) : [])),
    ...(env.CLAUDE_CODE_USE_BEDROCK ? [`bedrock-runtime.${aws}.amazonaws.com`, `bedrock.${aws}.amazonaws.com`] : []),
    ...(env.CLAUDE_CODE_USE_VERTEX
      ? ['oauth2.googleapis.com', `${google === 'global' ? '' : `${google}-`}aiplatform.googleapis.com`]
      : []),
  ];
}

/** Limits that an agent's own fields ask for. */
export interface SandboxLimits {
  isReadOnly?: boolean;
  isOffline?: boolean;
}

/** The whole CLI runs in one sandbox. Undefined where the config has opted out. */
export function codingConfinement(
  agent: CliAgent,
  run: RunContext,
  cwd: string,
  env: NodeJS.ProcessEnv,
  limits: SandboxLimits,
) {
  const { isUntrusted, serverUrl, repository } = run.request;
  return confinementFor(run, {
    role: 'agent',
    name: agent.profile,
    config: agent.isolation,
    cwd,
    repository,
    isReadOnly: limits.isReadOnly,
    env,
    ownEnv: agent.env,
    command: [...(agent.command ?? []), ...(agent.args ?? [])],
    hosts: isUntrusted || limits.isOffline ? [...modelHosts(agent, env), ...hostOf(serverUrl)] : undefined,
    loginFile: loginFileOf(agent),
  });
}
