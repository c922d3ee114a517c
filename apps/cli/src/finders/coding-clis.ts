import which from 'which';
import type { AgentConfig } from '#runner/executors';

/**
 * The coding CLIs, keyed by the program's name, which is also its executor's. Each call made with one of the
 * `payingKeys` is billed. `settings` are the other variables that say how the CLI signs in.
 */
export const CODING_CLIS = {
  claude: {
    title: 'Claude Code',
    npmPackage: '@anthropic-ai/claude-code',
    payingKeys: ['ANTHROPIC_API_KEY'],
    settings: ['CLAUDE_CODE_OAUTH_TOKEN', 'CLAUDE_CONFIG_DIR'],
  },
  codex: { title: 'Codex', npmPackage: '@openai/codex', payingKeys: ['CODEX_API_KEY'], settings: ['CODEX_HOME'] },
  opencode: {
    title: 'OpenCode',
    npmPackage: 'opencode-ai',
    payingKeys: ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'OPENROUTER_API_KEY'],
    settings: ['OPENCODE_API_KEY'],
  },
};

/** What Claude Code needs with each of the variables that send it to a cloud. */
export const CLAUDE_CLOUDS = {
  CLAUDE_CODE_USE_BEDROCK: ['AWS_REGION', 'AWS_PROFILE', 'AWS_BEARER_TOKEN_BEDROCK'],
  CLAUDE_CODE_USE_VERTEX: ['CLOUD_ML_REGION', 'ANTHROPIC_VERTEX_PROJECT_ID', 'GOOGLE_APPLICATION_CREDENTIALS'],
};

export type CodingCli = keyof typeof CODING_CLIS;
export type CodingAgent = Extract<AgentConfig, { executor: CodingCli | 'acp' }>;

export const CODING_CLI_NAMES = Object.keys(CODING_CLIS) as CodingCli[];

export const isCodingCli = (name: unknown): name is CodingCli => Object.hasOwn(CODING_CLIS, String(name));

export const isCodingExecutor = (name: unknown) => name === 'acp' || isCodingCli(name);

export const installAdvice = (name: CodingCli) => `npm install --global ${CODING_CLIS[name].npmPackage}`;

/** Finds the coding CLIs on the PATH, without running any of them. */
export const findCodingClis = () => CODING_CLI_NAMES.filter((name) => which.sync(name, { nothrow: true }));
