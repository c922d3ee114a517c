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
analytics.enabled = false
feedback.enabled = false
${CODEX_FEATURES.replace(/(\w+) ?/g, 'features.$1 = false\n')}`;

const opencodeConfig = (url) => ({
  ...{ share: 'disabled', enabled_providers: ['stub'], model: 'stub/stub-model', small_model: 'stub/stub-model' },
  provider: {
    stub: {
      npm: '@ai-sdk/openai-compatible',
      options: { baseURL: `${url}/v1`, apiKey: 'key-of-the-stub' },
      models: { 'stub-model': { cost: { input: 1, output: 2 }, limit: { context: 200_000, output: 8000 } } },
    },
  },
});

/** The real CLIs as agents, in a home of their own, with every setting that keeps them from calling anything but `url`. */
export function offlineAgents(url) {
  const HOME = writeFiles(scratchFolder(), {
    '.codex/config.toml': codexConfig(url),
    '.gitconfig': '[user]\nname = Agent\nemail = agent@example.com\n',
  });
  const common = { HOME, PATH: `${BIN_FOLDER}:${process.env.PATH}` };
  const claude = {
    ...{ ...common, ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: 'key-of-the-stub' },
    ...on('DISABLE_', 'AUTOUPDATER TELEMETRY ERROR_REPORTING'),
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  };
  const opencode = {
    ...{ ...common, XDG_CONFIG_HOME: join(dirname(BIN_FOLDER), 'config') },
    ...on('OPENCODE_DISABLE_', 'MODELS_FETCH AUTOUPDATE DEFAULT_PLUGINS LSP_DOWNLOAD'),
    OPENCODE_CONFIG_CONTENT: JSON.stringify(opencodeConfig(url)),
  };
  const { ANTHROPIC_API_KEY, ...keyless } = claude;
  const subscribed = { ...keyless, CLAUDE_CODE_OAUTH_TOKEN: 'token-of-the-stub' };
  const codex = { ...common, STUB_KEY: 'key-of-the-stub', TZ: 'Asia/Kolkata' };
  return {
    subscriber: { profile: 'subscriber', executor: 'claude', model: 'claude-opus-5-6', env: subscribed },
    online: { profile: 'online', executor: 'codex', network: true, env: codex },
    claude: { profile: 'claude', executor: 'claude', args: ['--bare'], model: 'claude-opus-5-6', env: claude },
    codex: { profile: 'codex', executor: 'codex', env: codex },
    opencode: { profile: 'opencode', executor: 'opencode', args: ['--pure'], env: opencode },
    acp: { profile: 'acp', executor: 'acp', command: ['opencode', 'acp', '--pure'], env: opencode },
  };
}
