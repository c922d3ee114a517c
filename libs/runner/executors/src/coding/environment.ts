import { secretsInVariables } from '#rules';
import { inheritedEnvironment } from '../child-environment.js';
import type { CliAgent } from './coding-agent.js';

/** Each CLI's own settings and keys. */
const OF_VENDOR: Record<string, RegExp> = {
  claude:
    /^(ANTHROPIC_\w+|CLAUDE_CONFIG_DIR|CLAUDE_CODE_OAUTH_TOKEN|CLAUDE_CODE_DISABLE_\w+|CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY)|CLAUDE_CODE_SKIP_\w+_AUTH)$/,
  codex: /^(OPENAI_\w+|CODEX_HOME)$/,
  opencode: /^OPENCODE_(CONFIG\w*|DISABLE_\w+|PERMISSION|API_KEY)$/,
};

/** A cloud's credentials open more than its models, so Claude Code gets them only when it is set to use that cloud. */
const OF_CLOUD = {
  CLAUDE_CODE_USE_BEDROCK: /^AWS_\w+$/,
  CLAUDE_CODE_USE_VERTEX:
    /^(CLOUD_ML_REGION|VERTEX_REGION_\w+|GOOGLE_APPLICATION_CREDENTIALS|(GOOGLE_CLOUD|GCLOUD)_PROJECT|CLOUDSDK_CONFIG)$/,
};

/** Without a terminal, the CLI prefers this key to a subscription and bills each call, so only the agent's `env` gives it. */
const PAYING_KEY: Record<string, string> = { claude: 'ANTHROPIC_API_KEY', codex: 'CODEX_API_KEY' };

type Agent = Pick<CliAgent, 'executor' | 'env'>;

/** The allowed part of the runner's environment, then the agent's own `env`. */
export function codingEnvironment({ executor, env }: Agent): NodeJS.ProcessEnv {
  const isOn = (name: string) =>
    executor === 'claude' && /^(1|true|yes|on)$/i.test(env?.[name] ?? process.env[name] ?? '');
  const clouds = Object.entries(OF_CLOUD).flatMap(([name, variables]) => (isOn(name) ? variables : []));
  const isOwn = (name: string) =>
    name !== PAYING_KEY[executor] && [OF_VENDOR[executor], ...clouds].some((allowed) => allowed?.test(name));
  return { ...inheritedEnvironment(isOwn), ...env };
}

/** For an agent that is not signed in, when the runner has a paying key that the agent does not get. */
export function withheldKeyAdvice({ executor, env }: Agent): string | undefined {
  const name = PAYING_KEY[executor];
  if (!name || !process.env[name] || env?.[name] !== undefined) return undefined;
  return `${name} is set, but an agent gets it only from its own env. To pay for each call with it, add env: { ${name}: '\${${name}}' } to the agent.`;
}

export function secretsOf(agent: Agent): string[] {
  const paying = PAYING_KEY[agent.executor];
  const withheld = paying ? { [paying]: process.env[paying] } : {};
  return secretsInVariables({ ...withheld, ...codingEnvironment(agent) });
}
