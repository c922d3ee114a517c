import { cpSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { writeFiles } from '../support/files.js';
import { scratchFolder } from '../support/storage.js';

/** What `.ci/install-agent-clis` prints. */
export const BIN_FOLDER = process.env.TEST_AGENT_CLIS;

const on = (prefix, names) => Object.fromEntries(names.split(' ').map((name) => [prefix + name, '1']));

const CODEX_FEATURES =
  'plugins remote_plugin apps daemon_auto_start daemon_updates api_key_model_discovery model_catalog_lookup';

const codexConfig = (url) => `model = "stub-model"
model_provider = "stub"
check_for_update_on_startup = false
web_search = "disabled"
model_providers.stub = { name = "stub", base_url = "${url}/v1", wire_api = "responses", env_key = "STUB_KEY" }
model_providers.login = { name = "login", base_url = "${url}/v1", wire_api = "responses", requires_openai_auth = true }
analytics.enabled = false
feedback.enabled = false
${CODEX_FEATURES.replace(/(\w+) ?/g, 'features.$1 = false\n')}`;

const opencodeConfig = (url, apiKey = undefined) => ({
  share: 'disabled',
  enabled_providers: ['stub'],
  model: 'stub/stub-model',
  small_model: 'stub/stub-model',
  provider: {
    stub: {
      npm: '@ai-sdk/openai-compatible',
      options: { baseURL: `${url}/v1`, apiKey },
      models: { 'stub-model': { cost: { input: 1, output: 2 }, limit: { context: 200_000, output: 8000 } } },
    },
  },
});

/** A user's home folder, with the settings of each CLI. Each CLI's instructions name it. */
export function usersHome(url) {
  const home = writeFiles(scratchFolder(), {
    '.gitconfig': '[user]\nname = Agent\nemail = agent@example.com\n',
    '.claude/CLAUDE.md': 'The rules for claude.',
    '.claude/settings.json': JSON.stringify({ env: { FROM_SETTINGS: 'settings-were-read' } }),
    '.codex/auth.json': JSON.stringify({ OPENAI_API_KEY: 'key-of-the-user' }),
    '.codex/AGENTS.md': 'The rules for codex.',
    '.codex/config.toml': codexConfig(url),
    '.config/opencode/AGENTS.md': 'The rules for opencode.',
    '.config/opencode/opencode.json': JSON.stringify(opencodeConfig(url, 'key-of-the-stub')),
  });
  // OpenCode has installed its plugin package in its config folder, for anyone who has used it.
  for (const name of ['package.json', 'package-lock.json'])
    cpSync(join(dirname(BIN_FOLDER), 'config/opencode', name), join(home, '.config/opencode', name));
  mkdirSync(join(home, '.config/opencode/node_modules'));
  return home;
}

/** The grants that the docs give for a user's own settings. */
const SETTINGS = {
  claude: ['~/.claude/settings.json', '~/.claude/CLAUDE.md'],
  codex: ['~/.codex/config.toml', '~/.codex/AGENTS.md'],
  opencode: ['~/.config/opencode'],
};

/** The real CLIs as agents, with every setting that keeps them from calling anything but `url`. */
export function offlineAgents(url) {
  const common = { PATH: `${BIN_FOLDER}:${process.env.PATH}`, npm_config_registry: url };
  const claude = {
    ...common,
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: 'key-of-the-stub',
    ...on('DISABLE_', 'AUTOUPDATER TELEMETRY ERROR_REPORTING'),
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  };
  const opencode = {
    ...common,
    ...on('OPENCODE_DISABLE_', 'MODELS_FETCH AUTOUPDATE DEFAULT_PLUGINS LSP_DOWNLOAD'),
  };
  const { ANTHROPIC_API_KEY, ...keyless } = claude;
  const subscribed = { ...keyless, CLAUDE_CODE_OAUTH_TOKEN: 'token-of-the-stub' };
  const codex = { ...common, STUB_KEY: 'key-of-the-stub', TZ: 'Asia/Kolkata' };
  // Parallax knows a model's host from a variable such as ANTHROPIC_BASE_URL, but not from a CLI's config file.
  const hosts = [new URL(url).host];
  const agent = (profile, executor, env, fields = {}) => ({
    profile,
    executor,
    env,
    isolation: { read: SETTINGS[executor] ?? SETTINGS.opencode, hosts: executor === 'claude' ? [] : hosts },
    ...fields,
  });
  return [
    agent('claude', 'claude', claude, { args: ['--bare'], model: 'claude-opus-5-6' }),
    agent('subscriber', 'claude', subscribed, { model: 'claude-opus-5-6', isolation: { read: ['~/.claude'] } }),
    agent('codex', 'codex', codex, { isolation: { read: ['~/.codex'], hosts } }),
    agent('offline', 'codex', codex, { network: false }),
    agent('reader', 'codex', codex, { sandbox: 'read-only' }),
    agent('unconfined', 'codex', codex, { isolation: 'none' }),
    agent('unconfined-online', 'codex', codex, { isolation: 'none', network: true }),
    agent('opencode', 'opencode', opencode, { args: ['--pure'] }),
    agent('codex-login', 'codex', common, { args: ['--config=model_provider="login"'] }),
    agent(
      'opencode-login',
      'opencode',
      { ...opencode, OPENCODE_CONFIG_CONTENT: JSON.stringify(opencodeConfig(url)) },
      { isolation: {} },
    ),
    agent('acp', 'acp', opencode, { command: ['opencode', 'acp', '--pure'] }),
  ];
}
