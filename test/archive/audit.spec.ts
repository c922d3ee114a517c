import { once } from 'node:events';
import { mkdirSync, readFileSync, statSync } from 'node:fs';
import { createServer, connect } from 'node:net';
import { join } from 'node:path';
import { eventually } from '../support/eventually.js';
import { launch, runCli } from '../support/product.js';
import { scratchFolder } from '../support/storage.js';
import { useWorld } from '../support/world.js';

const world = useWorld({ idleAgents: 1 });
const SECRET = 'hunter2-swordfish';

/** Stands between the CLI and the product, and keeps every byte that the CLI sends. */
async function recordingProxy() {
  const proxy = createServer((client) => {
    const upstream = connect(Number(world.product.env.PARALLAX_PORT), '127.0.0.1');
    client
      .on('data', (bytes) => (proxy.sent += bytes))
      .pipe(upstream)
      .pipe(client);
    client.on('error', () => upstream.destroy());
    upstream.on('error', () => client.destroy());
  });
  await once(proxy.listen(0, '127.0.0.1').unref(), 'listening');
  return Object.assign(proxy, { sent: '', url: `http://127.0.0.1:${proxy.address().port}` });
}

function aMachine(url = world.product.url) {
  const dataDir = join(scratchFolder(), 'new');
  const file = join(dataDir, 'audit.jsonl');
  const env = { PARALLAX_DATA_DIR: dataDir, PARALLAX_API_URL: url, PARALLAX_API_KEY: world.product.adminKey };
  return {
    env,
    file,
    entries: () =>
      readFileSync(file, 'utf8')
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line)),
  };
}

const running = async () => (await world.api.listCommands()).commands;

describe('the audit of commands', () => {
  it('puts a secret argument in the local file, and only names on the wire', async () => {
    const proxy = await recordingProxy();
    const { env, file, entries } = aMachine(proxy.url);
    const audited = await world.api.listAudit();
    // It waits for its description on stdin, so all that it has sent is for the live view.
    const argv = ['card', 'add', SECRET, '--label', `--${SECRET}`, '--body', '-'];
    const { child, exited } = launch(argv, { ...env, PARALLAX_AGENT: 'product', PARALLAX_RUN_ID: 'pxr_1' });
    await eventually(async () =>
      expect(await running()).toContainEqual(
        expect.objectContaining({ verb: 'card add', flags: ['--body', '--label'] }),
      ),
    );
    child.kill('SIGTERM');
    await exited;
    proxy.close();

    expect(child.signalCode).toBe('SIGTERM');
    expect(entries()).toMatchObject([{ argv, exitCode: 143, signal: 'SIGTERM', agent: 'product', runId: 'pxr_1' }]);
    expect(entries()[0].durationMs).toBeGreaterThan(1000);
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(proxy.sent).toContain('"verb":"card add"');
    expect(proxy.sent).not.toContain(SECRET);
    expect(await world.api.listAudit()).toEqual(audited);
  });

  it('records a usage error, and a verb that handles its signal and leaves the live view', async () => {
    const { env, entries } = aMachine();
    await runCli(['runs', '--limt'], env);
    const { child, exited } = launch(['listen', 'audited'], env);
    const isListed = async () => (await running()).some(({ verb }) => verb === 'listen');
    await eventually(async () => expect(await isListed()).toBe(true));
    child.kill('SIGINT');
    await exited;
    expect(entries()).toMatchObject([
      { argv: ['runs', '--limt'], exitCode: 1, agent: null },
      { argv: ['listen', 'audited'], exitCode: 0, signal: null },
    ]);
    await eventually(async () => expect(await isListed()).toBe(false));
  });

  it('fails no verb when the file cannot be written', async () => {
    const { env, file } = aMachine();
    mkdirSync(file, { recursive: true });
    expect(await runCli(['doctor'], env)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Growth'),
      stderr: '',
    });
  });

  it('takes no value for a name', async () => {
    const body = { id: 'a', verb: 'send', flags: [`--key=${SECRET}`], runningMs: 0 };
    await expect(world.api.reportCommand({ body })).rejects.toMatchObject({ status: 400 });
  });
});
