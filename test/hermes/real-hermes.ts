import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { ModelSimulator } from '#simulators';
import { eventually } from '../support/eventually.js';
import { writeFiles } from '../support/files.js';
import { scratchFolder } from '../support/storage.js';

/** What `.ci/install-hermes` prints. */
const PROGRAM = process.env.TEST_HERMES;

export const describeWithHermes = PROGRAM ? describe : describe.skip;

export const terminal = (command) => ({ tool: 'terminal', input: { command } });

/** The stub model, and none of what Hermes would download or do in the background by default. */
const offlineConfig = (modelUrl) => ({
  model: {
    provider: 'custom',
    default: 'stub-1',
    base_url: `${modelUrl}/v1`,
    api_key: 'stub-key',
    context_length: 200_000,
  },
  security: { tirith_enabled: false, allow_lazy_installs: false },
  model_catalog: { enabled: false },
  curator: { enabled: false },
  lsp: { enabled: false },
  memory: { nudge_interval: 0 },
  skills: { creation_nudge_interval: 0 },
  agent: { max_turns: 5 },
  platforms: { api_server: { extra: { model_routes: { fast: { model: 'stub-2' } } } } },
});

/** A home folder in which the real Hermes is set up for a stub model. Whatever else it asks for goes to a proxy that refuses. */
export class HermesHome {
  path = scratchFolder();
  gateways = new Set();

  static async start() {
    const home = new HermesHome();
    home.model = await ModelSimulator.start();
    home.proxy = createServer((_request, response) => response.writeHead(403).end());
    await once(home.proxy.listen(0, '127.0.0.1'), 'listening');
    const proxy = `http://127.0.0.1:${home.proxy.address().port}`;
    home.env = {
      HOME: home.path,
      PATH: [dirname(PROGRAM), dirname(process.execPath), '/usr/bin', '/bin'].join(':'),
      HTTP_PROXY: proxy,
      HTTPS_PROXY: proxy,
      NO_PROXY: '127.0.0.1',
    };
    home.write({ 'config.yaml': home.config() });
    return home;
  }

  config(extra = {}) {
    return stringify({ ...offlineConfig(this.model.url), ...extra });
  }

  write(files) {
    writeFiles(join(this.path, '.hermes'), files);
  }

  /** Starts a line of shell, in a process group of its own. */
  launch(line, { env = {}, cwd = this.path } = {}) {
    const child = spawn('sh', ['-c', line], {
      env: { ...this.env, ...env },
      cwd,
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const seen = { child, output: '', exited: once(child, 'close').then(([code]) => code) };
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding('utf8').on('data', (text) => (seen.output += text));
    return seen;
  }

  /** What a line of shell printed, having checked that it worked. */
  async run(line, options = {}) {
    const seen = this.launch(line, options);
    if ((await seen.exited) !== 0) throw new Error(`${line} failed:\n${seen.output}`);
    return seen.output;
  }

  async startGateway(line, port) {
    const gateway = this.launch(`exec ${line}`);
    this.gateways.add(gateway);
    await eventually(async () => gateway.child.exitCode !== null || (await fetch(`http://127.0.0.1:${port}/health`)));
    if (gateway.child.exitCode !== null) throw new Error(`${line} exited:\n${gateway.output}`);
    return gateway;
  }

  async stopGateway(gateway) {
    this.gateways.delete(gateway);
    if (gateway.child.exitCode === null) process.kill(-gateway.child.pid, 'SIGKILL');
    await once(gateway.child, 'exit', { signal: AbortSignal.timeout(10_000) }).catch(() => undefined);
  }

  async close() {
    await Promise.all([...this.gateways].map((gateway) => this.stopGateway(gateway)));
    this.proxy.close().closeAllConnections();
    await this.model.close();
  }
}
