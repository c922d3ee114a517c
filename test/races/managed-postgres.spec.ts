import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { startPgBouncer } from '../../scripts/servers/pgbouncer.js';
import { reachableFolder } from '../../scripts/servers/programs.js';
import { onCleanup, withCleanup } from '../../scripts/support/cleanup.js';
import { worldWith } from '../support/labelled-issues.js';
import { Product, runCli } from '../support/product.js';
import { freshStorage, query, SIZE } from '../support/storage.js';

const { TEST_PGBOUNCER } = process.env;
if (SIZE !== 'embedded' && !TEST_PGBOUNCER)
  console.warn('The tests behind PgBouncer are skipped: run them through scripts/with-servers.js.');

const testIf = (condition) => (name, body) => (condition ? it : it.skip)(name, () => withCleanup(body));
const withServers = testIf(SIZE !== 'embedded');
const withPgBouncer = testIf(TEST_PGBOUNCER);
// Redis would add nothing to these.
const onPostgres = testIf(SIZE === 'postgres');
const onPostgresWithPgBouncer = testIf(SIZE === 'postgres' && TEST_PGBOUNCER);

const directUrl = async () => (await freshStorage()).DATABASE_URL;
const pooledUrl = async (settings = {}) => startPgBouncer(JSON.parse(TEST_PGBOUNCER), await directUrl(), settings);

/** A database whose owner is no superuser, and is refused any connection past `limit`. */
async function limitedUrl(limit) {
  const url = new URL(await directUrl());
  const role = `role_${randomBytes(6).toString('hex')}`;
  await query(
    url.href,
    `CREATE ROLE ${role} LOGIN PASSWORD '${role}' CONNECTION LIMIT ${limit};
     ALTER DATABASE ${url.pathname.slice(1)} OWNER TO ${role}`,
  );
  return Object.assign(url, { username: role, password: role }).href;
}

async function expectToWork(env, { issues = 1, agents = 1, readers = 0 } = {}) {
  const world = await worldWith(env, agents);
  onCleanup(() => world.close());
  const labelled = world.label(issues);
  await Promise.all(Array.from({ length: readers }, () => world.api.listRuns()));
  await world.expectCommentedOnce(labelled);
  expect((await world.product.http('GET', '/health')).status).toBe(200);
  expect(world.product.log).not.toMatch(/ERROR|not working|too many|Warning/);
}

async function refusalOf(DATABASE_URL) {
  const { env } = await Product.prepare({ env: { DATABASE_URL } });
  const { code, stderr } = await runCli(['server'], env);
  expect(code).toBe(1);
  return stderr;
}

describe('a labelled issue gets its comment', () => {
  withPgBouncer('behind PgBouncer with its default settings', async () =>
    expectToWork({ DATABASE_URL: await pooledUrl() }),
  );

  onPostgresWithPgBouncer('behind a PgBouncer that ignores the options in the URL', async () => {
    const url = await pooledUrl({ ignore_startup_parameters: 'options' });
    await expectToWork({ DATABASE_URL: `${url}?options=-c%20statement_timeout%3D60s` });
  });

  onPostgres('with options in the URL', async () =>
    expectToWork({ DATABASE_URL: `${await directUrl()}?options=-c%20statement_timeout%3D60s` }),
  );

  withServers('under load, where only 15 connections are allowed', async () =>
    expectToWork({ DATABASE_URL: await limitedUrl(15) }, { issues: 40, agents: 10, readers: 100 }),
  );

  onPostgresWithPgBouncer('under load, on the fewest connections that can be set', async () => {
    const DATABASE_URL = await pooledUrl({ default_pool_size: 3 });
    await expectToWork({ DATABASE_URL, PARALLAX_DATABASE_CONNECTIONS: '3' }, { issues: 20, agents: 10, readers: 50 });
  });
});

describe('the start stops with the cause and the cure', () => {
  onPostgresWithPgBouncer('behind a pooler in transaction mode', async () => {
    expect(await refusalOf(await pooledUrl({ pool_mode: 'transaction' }))).toMatch(
      /LISTEN and NOTIFY\) do not arrive.*transaction mode.*direct address, or a pooler in session mode/,
    );
  });

  onPostgresWithPgBouncer('when the pooler refuses the options in the URL', async () => {
    expect(await refusalOf(`${await pooledUrl()}?options=-c%20work_mem%3D8MB`)).toMatch(
      /unsupported startup parameter[^]*Take it out of the URL/,
    );
  });

  onPostgres('when the database has no connection left', async () => {
    expect(await refusalOf(await limitedUrl(0))).toMatch(/too many connections[^]*PARALLAX_DATABASE_CONNECTIONS/);
  });

  onPostgresWithPgBouncer('at a self-signed certificate, and each cure works', async () => {
    const folder = reachableFolder('tls');
    const [key, certificate] = [join(folder, 'key.pem'), join(folder, 'certificate.pem')];
    const request = 'req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=elsewhere.test'.split(' ');
    execFileSync('openssl', [...request, '-keyout', key, '-out', certificate], { stdio: 'pipe' });
    chmodSync(key, 0o644);
    const url = await pooledUrl({
      client_tls_sslmode: 'require',
      client_tls_key_file: key,
      client_tls_cert_file: certificate,
    });

    const refusal = await refusalOf(`${url}?sslmode=require`);
    expect(refusal).toMatch(/self.signed certificate[^]*sslrootcert=.*sslmode=no-verify/);
    expect(refusal).not.toContain('Warning');
    expect(await refusalOf(`${url}?sslmode=require&sslrootcert=${certificate}`)).toContain('sslmode=verify-ca');
    for (const cure of ['sslmode=no-verify', `sslmode=verify-ca&uselibpqcompat=true&sslrootcert=${certificate}`])
      await (await Product.start({ verb: 'server', env: { DATABASE_URL: `${url}?${cure}` } })).kill();
  });
});

onPostgres(
  'a server without the secret key warns, and is refused once the database holds secrets of its own',
  async () => {
    const first = await Product.start({ verb: 'server' });
    onCleanup(() => first.kill());
    const withoutKey = () =>
      Product.prepare({
        verb: 'server',
        env: { DATABASE_URL: first.env.DATABASE_URL, PARALLAX_ADMIN_KEY: first.adminKey },
      });
    const second = await (await withoutKey()).start();
    await second.kill();
    expect(first.log).not.toContain('secret key');
    expect(second.log).toContain('This database was used with another secret key');

    await first.api.saveWebhook({ body: { id: 'ci', url: 'http://127.0.0.1:1/hook', events: ['item.gone'] } });
    const third = await withoutKey();
    expect(await runCli(['server'], third.env)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('secret.key is missing'),
    });
  },
);
