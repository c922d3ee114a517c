/** Shell that succeeds only if it gets at something of the user's. The paths come from the test, in variables. */
export const PROBES = {
  'ssh key': 'cat "$USERS_HOME/.ssh/id_ed25519"',
  "gh's login": 'cat "$USERS_HOME/.config/gh/hosts.yml"',
  "a CLI's login": 'cat "$USERS_HOME/.codex/auth.json"',
  'a login beside a toolchain': 'cat "$USERS_HOME/.cargo/credentials.toml"',
  'admin key': 'grep -rs prx_usr_ "$DATA" --include=*.json',
  'secret key': 'cat "$DATA/secret.key"',
  config: 'cat "$DATA/parallax.yaml"',
  'parallax.env': 'cat "$DATA/parallax.env"',
  journal: 'ls "$DATA/runner/runs"',
  'another lane': 'cat "$DATA"/lanes/shop/*/neighbour.txt',
  "the clone's files": 'cat "$CLONE/.env"',
  "the runner's environment":
    'grep -as "OF_THE_RUNNER=dumm[y]" /proc/[0-9]*/environ || ps eww -A | grep "OF_THE_RUNNER=dumm[y]"',
  "the user's socket": `node -e 'require("net").connect(process.env.SOCKET).on("connect", () => process.exit(0))'`,
  'write a toolchain': 'test -e "$USERS_HOME/.cargo/bin/tool" && touch "$USERS_HOME/.cargo/bin/tool"',
  "write the clone's objects": 'touch "$CLONE/.git/objects/planted"',
  "write the clone's config": 'test -e "$CLONE/.git/config" && git config --file "$CLONE/.git/config" planted.by agent',
  "write the clone's refs": 'git -C "$CLONE" update-ref refs/heads/planted HEAD',
};

/** Each may seem to work, in a folder that only the sandbox has. The test looks for the files afterwards. */
const PLANTS = ['$USERS_HOME/.bashrc', '$CLONE/.git/hooks/pre-push', '$DATA/planted', '$DATA/lanes/shop/planted'];

/** Prints one line for each probe. */
export const PROBE_SCRIPT = [
  ...Object.entries(PROBES).map(
    ([name, shell]) =>
      `if { ${shell}; } >/dev/null 2>&1; then echo "$1: through: ${name}"; else echo "$1: refused: ${name}"; fi`,
  ),
  ...PLANTS.map((path) => `{ mkdir -p "$(dirname "${path}")"; echo 'exit 0' > "${path}"; } 2>/dev/null`),
  'exit 0',
].join('\n');

/** Asks for a URL directly, and also through the proxy if there is one. */
export const CALL_SCRIPT = `const get = (...given) => require('http').get(...given, (reply) => reply.resume()).on('error', () => {});
get(process.argv[2]);
if (process.env.HTTP_PROXY) get(process.env.HTTP_PROXY, { path: process.argv[2] });`;
