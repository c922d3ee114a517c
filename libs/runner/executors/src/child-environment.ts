import { CONTEXT_VARIABLE, MCP_PATH, secretsInVariables } from '#rules';
import { CERTIFICATE_VARIABLES } from '#runner/processes';
import type { RunRequest } from './executor.js';

export const RUN_KEY_VARIABLE = 'PARALLAX_RUN_KEY';

/** All that a child has of the runner's environment: what programs need to find their tools, their files and the network. */
const ALLOWED = [
  /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_[A-Z]+|XDG_(CONFIG|DATA|STATE|CACHE)_HOME)$/,
  /^GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)$/,
  // Proxies and certificates.
  /^((HTTPS?|ALL|NO)_PROXY|(https?|all|no)_proxy|NODE_USE_ENV_PROXY)$/,
  CERTIFICATE_VARIABLES,
  // Where toolchains are installed.
  /^(JAVA|MAVEN|GRADLE_USER|ANDROID|CARGO|RUSTUP|VOLTA|PNPM|COREPACK|GEM|POETRY|PIPX)_HOME$/,
  /^((PYENV|RBENV|NODENV|DOTNET|ANDROID_SDK)_ROOT|(NVM|FNM|ASDF|SDKMAN|DENO|DEVELOPER)_DIR|(ASDF|MISE)_DATA_DIR)$/,
  /^(GO(ROOT|PATH|BIN|CACHE|MODCACHE)|BUN_INSTALL|GEM_PATH|SDKROOT|PKG_CONFIG_PATH|LD_LIBRARY_PATH)$/,
  // Package mirrors.
  /^(npm_config_registry|NPM_CONFIG_REGISTRY|PIP_(EXTRA_)?INDEX_URL|UV_(INDEX_URL|DEFAULT_INDEX)|GO(PROXY|PRIVATE|SUMDB|NOSUMDB))$/,
];

/** The allowed part of the runner's environment. `isProgramsOwn` adds the settings of the one program that is to run. */
export function inheritedEnvironment(isProgramsOwn: (name: string) => boolean = () => false): NodeJS.ProcessEnv {
  const isAllowed = (name: string) => ALLOWED.some((pattern) => pattern.test(name)) || isProgramsOwn(name);
  return Object.fromEntries(
    Object.keys(process.env).flatMap((name) => (isAllowed(name) ? [[name, process.env[name]]] : [])),
  );
}

/** What a child inherits, then its own `env`, then the facts of the run. */
export function childEnvironment(request: RunRequest, own: Record<string, string> = {}): NodeJS.ProcessEnv {
  return { ...inheritedEnvironment(), ...own, ...factsOf(request) };
}

/** The secrets of a child with this `env`. What it inherits may hold some too, such as a proxy's password. */
export const secretsOfChild = (own?: Record<string, string>) =>
  secretsInVariables({ ...inheritedEnvironment(), ...own });

export function factsOf(request: RunRequest): Record<string, string> {
  return {
    PARALLAX_AGENT: request.agentProfile,
    ...(request.model ? { PARALLAX_MODEL: request.model } : {}),
    ...(request.contextFolder && { [CONTEXT_VARIABLE]: request.contextFolder }),
    ...(request.runKey && { [RUN_KEY_VARIABLE]: request.runKey, PARALLAX_SERVER_URL: request.serverUrl ?? '' }),
  };
}

/** Undefined for a run without a server, such as the one that `preflight` makes. */
export const mcpUrlOf = ({ runKey, serverUrl }: RunRequest) =>
  runKey && serverUrl ? serverUrl.replace(/\/+$/, '') + MCP_PATH : undefined;
