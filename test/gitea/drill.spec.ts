import { randomBytes } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { audit } from '#apps/drill';
import { startOnRealServer } from '../../apps/drill/src/trackers/real-servers.js';
import { callAs, describeWithGitea, GITEA_API, newToken } from '../support/gitea.js';
import { runCli } from '../support/product.js';
import { scratchFolder } from '../support/storage.js';

/** What the docs tell people to give the drill's token. */
const SCOPES = ['write:user', 'write:repository', 'write:issue'];
const FLAGS = ['--provider', 'gitea', '--api-url', GITEA_API, '--token-env', 'DRILL_TOKEN'];
const LONG_ENOUGH_MS = 900_000;

/** An account with one repository, which the drill must leave alone. */
async function anAccount(scopes = SCOPES) {
  const login = `driller-${randomBytes(4).toString('hex')}`;
  const token = await newToken(login, scopes);
  await callAs(login, 'POST', '/user/repos', { name: 'precious' });
  const repositories = async () => (await callAs(login, 'GET', '/user/repos')).map(({ name }) => name).sort();
  return { login, token, repositories, server: { provider: 'gitea', apiUrl: GITEA_API, token } };
}

describeWithGitea('the drill on a real Gitea', () => {
  it(
    'loses and doubles nothing, meets every fault, and leaves nothing behind',
    async () => {
      const { token, repositories } = await anAccount();
      const env = { HOME: scratchFolder(), TMPDIR: scratchFolder(), DRILL_TOKEN: token };
      const size = ['--triggers', '24', '--kills', '3', '--agents', '6'];
      const { code, stdout, stderr } = await runCli(['drill', '--json', '--seed', 'ci', ...size, ...FLAGS], env);
      if (!stdout) throw new Error(stderr);
      const { findings, kills, faults, webhooks } = JSON.parse(stdout);
      expect({ code, found: findings.filter(({ count }) => count) }).toEqual({ code: 0, found: [] });
      expect(findings.map(({ name }) => name)).toContain('calls outside its repository');
      expect(Object.values(kills).reduce((sum, count) => sum + count)).toBe(3);
      expect(faults).toHaveProperty(['Gitea applies a request and loses the reply']);
      expect(Object.entries({ ...faults, ...webhooks }).filter(([, count]) => !count)).toEqual([]);
      expect([await repositories(), readdirSync(env.TMPDIR)]).toEqual([['precious'], []]);
    },
    LONG_ENOUGH_MS,
  );

  it('passes on no call for another repository, and does not give the product the token', async () => {
    const { login, token, repositories, server } = await anAccount();
    const forge = await startOnRealServer(server);
    onTestFinished(() => forge.close(false));
    const { apiUrl, filters, token: standIn } = forge.project;
    const statusOf = async (method, path, given = standIn) =>
      (await fetch(apiUrl + path, { method, headers: { authorization: `token ${given}` } })).status;
    const [own, other] = [`/repos/${login}/${filters.repo}`, `/repos/${login}/precious`];
    const { id } = await callAs(login, 'GET', other);

    expect(JSON.stringify(forge.project)).not.toContain(token);
    expect([await statusOf('GET', own), await statusOf('GET', own, 'wrong')]).toEqual([200, 401]);
    const calls = [
      ['DELETE', other],
      ['GET', `/repositories/${id}`],
      ['GET', `${own}-2`],
      ['GET', `${own}/..%2Fprecious`],
      ['POST', '/user/repos'],
    ];
    for (const call of calls) expect([call, await statusOf(...call)]).toEqual([call, 403]);
    expect(forge.refusedCalls).toEqual(calls.map(([method, path]) => `${method} /api/v1${path}`));
    expect(await repositories()).toEqual([filters.repo, 'precious']);
  });

  it('audits what Gitea holds, and keeps the repository without its webhook when told to', async () => {
    const { login, server } = await anAccount();
    const forge = await startOnRealServer(server);
    const own = `/repos/${login}/${forge.project.filters.repo}`;
    await forge.addWebhook('secret');
    const item = await forge.openIssue({ title: 'task 1', labels: [] });
    await item.addLabel('parallax:in-progress');
    for (const body of ['One', 'Two']) await callAs(login, 'POST', `${own}/issues/1/comments`, { body });
    await forge.refresh('everything');
    expect(await forge.close(true)).toEqual([(await callAs(login, 'GET', own)).html_url]);
    expect(await callAs(login, 'GET', `${own}/hooks`)).toEqual([]);

    const runs = [{ profile: 'coder' }];
    const triggers = new Map([['task 1', { task: 'task 1', agent: 'coder', item, runs }]]);
    const found = audit({ triggers, hermes: { runs, overlaps: 0 } }).filter(({ count }) => count);
    expect(found.map(({ name }) => name)).toEqual([
      'comments lost',
      'comments doubled',
      'markers left in progress',
      'items not marked done',
    ]);
  });

  it('names what is wrong with its flags or its token', async () => {
    const { server, repositories } = await anAccount(['write:issue', 'write:repository']);
    const refuses = (fields, message) =>
      expect((async () => startOnRealServer({ ...server, ...fields }))()).rejects.toThrow(message);
    await refuses({}, 'The token needs the scopes write:user');
    await refuses({ token: 'wrong' }, 'Check the token.');
    await refuses({ token: 'two\nlines' }, 'holds no token');
    await refuses({ provider: 'github' }, '--provider must be gitea.');
    await refuses({ apiUrl: 'git.example.com' }, '--api-url must be an http or https URL.');
    await refuses({ apiUrl: `${GITEA_API}/repos/acme/shop` }, '--api-url must end with /api/v1');
    const { code, stderr } = await runCli(['drill', ...FLAGS.slice(0, 4)], { HOME: scratchFolder() });
    expect([code, stderr]).toEqual([1, expect.stringContaining('needs --provider, --api-url and --token-env')]);
    expect(await repositories()).toEqual(['precious']);
  });
});
