import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { copyFileSync, existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import pg from 'pg';
import { createLogger, readSettings } from '#platform/config';
import { connect } from '#platform/database';
import { createParallax } from '#sdk';
import { freePort } from '../../apps/drill/src/free-port.js';
import { callCli } from './call-cli.js';
import { baseEnvironment } from './environment.js';
import { eventually } from './eventually.js';
import { freshStorage, scratchFolder } from './storage.js';

export { freePort };

export const BIN = resolve('dist/apps/cli/src/main.js');

export const newAdminKey = () => `prx_usr_${randomBytes(24).toString('hex')}`;

/** The built CLI as a process of its own, with nothing of this one's environment but PATH. */
export function launch(args, env, cwd = undefined, bin = BIN) {
  const child = spawn(process.execPath, [bin, ...args], { env: { ...baseEnvironment(), ...env }, cwd });
  const seen = { child, stdout: '', stderr: '', exited: undefined };
  child.stdout.setEncoding('utf8').on('data', (text) => (seen.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (seen.stderr += text));
  seen.exited = once(child, 'close').then(([code]) => ({ code, stdout: seen.stdout, stderr: seen.stderr }));
  return seen;
}

export const runCli = (args, env, cwd = undefined) => launch(args, env, cwd).exited;

/** `parallax up`, `server` or `runner`, on storage of the size under test. */
export class Product {
  process;
  /** The CLI that `start` runs. */
  bin = BIN;

  /** With `sharing`, it is a replica of that product. `config` is an object, or the file's text. */
  static async prepare({ verb = 'up', config = {}, env = {}, sharing = undefined } = {}) {
    const dataDir = scratchFolder();
    const shared = sharing?.env ?? {
      PARALLAX_ADMIN_KEY: newAdminKey(),
      ...(verb !== 'runner' && (await freshStorage(dataDir))),
    };
    const own = { HOME: dataDir, PARALLAX_DATA_DIR: dataDir, PARALLAX_PORT: String(await freePort()) };
    const product = new this(verb, { ...shared, ...own, PARALLAX_ALLOW_PRIVATE_NETWORKS: 'true', ...env });
    product.writeConfig(config);
    // Replicas have one secret key.
    const key = sharing && join(sharing.dataDir, 'secret.key');
    if (key && existsSync(key)) copyFileSync(key, join(dataDir, 'secret.key'));
    return product;
  }

  static async start(options = {}) {
    return (await this.prepare(options)).start();
  }

  constructor(verb, env) {
    this.verb = verb;
    this.env = env;
    this.dataDir = env.PARALLAX_DATA_DIR;
    this.configPath = join(this.dataDir, 'parallax.yaml');
    this.url = `http://127.0.0.1:${env.PARALLAX_PORT}`;
    this.adminKey = env.PARALLAX_ADMIN_KEY;
    this.api = createParallax({ baseUrl: this.url, apiKey: this.adminKey });
  }

  /** Since the latest start. */
  get log() {
    return this.process.stdout + this.process.stderr;
  }

  /** The lines of the log that report an error, whether it is text or JSON. */
  get loggedErrors() {
    return this.log.match(/^.*(ERROR|FATAL|"level":[56]0\b).*/gm) ?? [];
  }

  writeConfig(config) {
    writeFileSync(this.configPath, typeof config === 'string' ? config : JSON.stringify(config, null, 2));
  }

  async start() {
    const { child } = (this.process = launch([this.verb], this.env, undefined, this.bin));
    const isUp = async () =>
      this.verb === 'runner' ? this.log.includes('Offering') : (await fetch(`${this.url}/health`)).ok;
    await eventually(async () => expect(child.exitCode !== null || (await isUp())).toBe(true)).catch(async () => {
      await this.kill();
      throw new Error(`parallax ${this.verb} did not come up:\n${this.log}`);
    });
    if (child.exitCode !== null) throw new Error(`parallax ${this.verb} exited:\n${this.log}`);
    return this;
  }

  stop(signal = 'SIGTERM') {
    this.process?.child.kill(signal);
    return this.process?.exited;
  }

  kill() {
    return this.stop('SIGKILL');
  }

  /** Runs statements on the database while the product is down. */
  async restartAfter(statements) {
    await this.stop();
    const connection = await connect(readSettings(this.env), createLogger({ level: 'silent' }));
    const client = new pg.Client(connection.pool);
    await client.connect();
    await client.query(statements).finally(() => client.end().then(connection.close));
    await this.start();
  }

  /** For the end of a test. */
  close() {
    return this.kill();
  }

  /** Plain HTTP, for what the SDK would not send or would throw on. */
  async http(method, path, { body = undefined, key = this.adminKey, headers = {} } = {}) {
    const response = await fetch(this.url + path, {
      method,
      headers: { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }), ...headers },
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    });
    // The streams of the event log and of a channel never end.
    const text =
      /^\/v1\/(events|channels\/.*)\/stream/.test(path) && response.ok
        ? await response.body.cancel()
        : await response.text();
    const isJson = response.headers.get('content-type')?.includes('json');
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : (text ?? '') };
  }

  /** A client verb, finding the server as a user's would: through the data folder. */
  cli(...args) {
    return runCli(args, { HOME: this.dataDir, PARALLAX_DATA_DIR: this.dataDir });
  }

  /** As `cli`, at a fraction of its cost, since the verb runs in this process. */
  callCli(...args) {
    return callCli(args, { HOME: this.dataDir, PARALLAX_DATA_DIR: this.dataDir });
  }
}
