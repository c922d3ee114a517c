import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { GithubSimulator, HermesSimulator } from '#simulators';
import { callCli } from '../support/call-cli.js';
import { eventually } from '../support/eventually.js';
import { InProcessProduct } from '../support/in-process.js';
import { launch } from '../support/product.js';

const HOSTILE = 'Red \u001b[31m 漢字 🎉 \u202e';

let github, hermes, repo, product, env;

const cli = (...args) => product.cli(...args);

async function json(...args) {
  const { code, stdout, stderr } = await cli(...args, '--json');
  expect({ code, stderr: code ? stderr : '' }).toEqual({ code: 0, stderr: '' });
  return JSON.parse(stdout);
}

function file(name, text) {
  writeFileSync(join(product.dataDir, name), text);
  return join(product.dataDir, name);
}

const failure = (words) => ({ code: 1, stdout: '', stderr: expect.stringContaining(words) });

/** The simulated agent's side of the run that was given this prompt. */
const hermesRun = (prompt) =>
  eventually(() => {
    const run = hermes.runs.find((candidate) => candidate.active && candidate.prompt === prompt);
    expect(run?.readers).toBe(1);
    return run;
  });

const runStatus = (id, status) =>
  eventually(async () => expect((await product.api.getRun({ path: { id } })).run.status).toBe(status));

beforeAll(async () => {
  github = await GithubSimulator.start();
  hermes = await HermesSimulator.start({ profiles: { product: { apiKey: 'hermes-key' } } });
  repo = github.addRepo('acme', 'shop');
  const project = { provider: 'github', filters: { owner: 'acme', repo: 'shop' }, apiUrl: github.url, pollSeconds: 1 };
  product = await InProcessProduct.start({
    config: {
      agents: [
        { profile: 'product', executor: 'hermes', baseUrl: hermes.baseUrl('product'), apiKey: 'hermes-key' },
        { profile: 'echo', executor: 'command', command: ['cat'] },
      ],
      projects: [{ id: 'shop', ...project, token: github.maintainer.token }],
    },
  });
  env = { PARALLAX_DATA_DIR: product.dataDir };
});

afterAll(async () => {
  await product.stop();
  await Promise.all([github.close(), hermes.close()]);
});

describe('projects and status', () => {
  it('shows a broken project, which fails only a strict status', async () => {
    const add = ['projects', 'add', 'broken', '--repo', 'acme/other', '--api-url', github.url, '--token-env', 'TOKEN'];
    expect(await callCli(add, env)).toEqual(failure('--token-env'));
    expect((await callCli(add, { ...env, TOKEN: 'not-a-token' })).code).toBe(0);
    await eventually(async () => {
      expect((await product.api.getProject({ path: { id: 'broken' } })).project.lastError).toBeTruthy();
    });

    const { code, stdout } = await cli('status');
    expect(code).toBe(0);
    expect(stdout).toMatch(/broken +acme\/other.*never.*\n.*Polling fails[^]*echo +command +idle[^]*connected/);
    const strict = await cli('status', '--strict', '--json');
    expect([strict.code, JSON.parse(strict.stdout).problems]).toEqual([1, ['project broken cannot be polled']]);

    expect((await cli('projects', 'remove', 'broken')).code).toBe(0);
    expect(await cli('projects', 'remove', 'broken')).toEqual(failure('no project "broken"'));
    expect((await json('projects')).projects.map(({ id }) => id)).toEqual(['shop']);
  });
});

describe('routes, the queue and events', () => {
  const ROUTE = `name: Triage
trigger: { type: ticket, projectId: shop }
match: { labelsAdded: { any: [triage] } }
target: { agentRef: { profile: echo } }
execution: { prompt: 'Look at {{ticket.title}}', requireApproval: true }
outcome: { postComment: { target: ticket } }
`;
  let routeId;

  it('gives each problem of a file its own line, and saves nothing', async () => {
    const path = file('bad.yaml', ROUTE.replace('labelsAdded', 'lablesAdded').replace('target: ticket', 'target: x'));
    const { code, stderr } = await cli('routes', 'add', '-f', path);
    expect(code).toBe(1);
    expect(stderr.trim().split('\n')).toEqual([
      expect.stringMatching(/bad.yaml, line 3: match.lablesAdded: .*"labelsAdded"/),
      expect.stringMatching(/bad.yaml, line 6: outcome.postComment.target: /),
    ]);
    expect((await product.api.listRoutes()).routes).toEqual([]);
  });

  it('saves a route once, however it is written and however often it is added', async () => {
    const [{ route }] = (await json('routes', 'add', '-f', file('a.yaml', `\uFEFF${ROUTE.replaceAll('\n', '\r\n')}`)))
      .saved;
    routeId = route.id;
    await json('routes', 'add', '-f', file('b.yaml', (await cli('routes', 'show', routeId)).stdout));
    const again = await json('routes', 'add', '-f', file('c.json', JSON.stringify([{ ...route, id: undefined }])));
    expect(again.saved).toEqual([{ route, version: 1, warnings: [] }]);
  });

  it('tries a route, and exits 1 unless it would fire', async () => {
    const item = ['--label', 'triage', '--title', 'Crash'];
    expect((await json('routes', 'test', routeId, ...item)).prompt).toMatch(/^Look at Crash/);
    const { code, stdout } = await cli('routes', 'test', '-f', file('a.yaml', ROUTE), ...item, '--had-label', 'triage');
    expect({ code, stdout }).toEqual({ code: 1, stdout: expect.stringMatching(/labelsAdded +NO[^]*would not fire/) });
  });

  it('says why requests wait, in 100 columns of inert text, and drops and releases them', async () => {
    for (const title of [HOSTILE.repeat(10), 'Unwanted']) repo.openIssue({ title }).addLabel('triage');
    const [kept, unwanted] = await eventually(async () => {
      const { requests } = await product.api.listQueue();
      expect(requests).toHaveLength(2);
      return requests.sort((a, b) => a.triggerRef.localeCompare(b.triggerRef));
    });
    const { stdout } = await cli('queue');
    expect(stdout).toMatch(new RegExp(`${kept.id} +held +echo +acme/shop#1 +Red \\\\u001b.*\n.*requires approval`));
    expect([...stdout].filter((character) => '\u001b\u202e'.includes(character))).toEqual([]);
    expect(stdout.split('\n\n')[0]).not.toMatch(/.{101}/);

    expect((await cli('queue', 'drop', unwanted.id)).code).toBe(0);
    expect(await json('queue', 'release', '--all', '--route', routeId)).toEqual({ released: 1 });
    await eventually(() => expect(repo.item(1).labels).toContain('parallax:done'));
    expect(await cli('queue', 'drop', kept.id)).toEqual(failure('started'));
  });

  it('shows the run with its prompt and effects, and the decisions about its item', async () => {
    const [run] = (await json('runs', '--status', 'completed')).runs;
    expect(run.title).toBe(HOSTILE.repeat(10));
    expect((await cli('runs', run.id)).stdout).toMatch(/PROMPT\n +Look at Red \\u001b[^]*post a comment +landed/);
    const { stdout } = await cli('events', '--ref', 'acme/shop#1');
    expect(stdout).toMatch(/ticket +acme\/shop#1 .*\+triage\n.*held/);
    expect(stdout).not.toContain('acme/shop#2');
  });

  it('shows a failed write in status, and sends it again', async () => {
    github.faults.add({ method: 'POST', path: /\/comments$/, times: 1, status: 422 });
    const issue = repo.openIssue({ title: 'Refused', labels: ['triage'] });
    const { id } = await eventually(async () => {
      const [request] = (await product.api.listQueue()).requests;
      expect(request).toBeDefined();
      return request;
    });
    await json('queue', 'release', id);
    await eventually(() => expect(issue.labels).toContain('parallax:done'));
    const [, runId] = /retry (\S+) --effects/.exec((await cli('status')).stdout);
    await json('retry', runId, '--effects');
    await eventually(() => expect(issue.comments).toHaveLength(1));
  });

  it('disables, enables and removes a route', async () => {
    expect((await json('routes', 'disable', routeId)).route.enabled).toBe(false);
    expect((await json('routes', 'enable', routeId)).route.enabled).toBe(true);
    await json('routes', 'remove', routeId);
    expect((await product.api.listRoutes()).routes).toEqual([]);
  });
});

describe('runs', () => {
  const ask = (prompt, ...flags) => launch(['run', '--agent', 'product', '--prompt', prompt, ...flags], env);
  const runIdOf = (asking) => eventually(() => /pxr_\w+(?= on)/.exec(asking.stderr)[0]);

  it('says why a prompt waits, prints only the answer, and exits 1 unless it completed', async () => {
    const first = ask('First');
    const firstRun = await hermesRun('First');
    const second = ask('Second');
    await eventually(() => expect(second.stderr).toContain('Waiting: product is busy'));
    firstRun.complete('The answer.');
    expect(await first.exited).toMatchObject({ code: 0, stdout: 'The answer.\n' });
    (await hermesRun('Second')).fail('Out of ideas');
    expect(await second.exited).toEqual(failure('Out of ideas'));
  });

  it('approves for the session by default, cancels and retries', async () => {
    const asking = ask('Deploy', '--json');
    const [id, run] = await Promise.all([runIdOf(asking), hermesRun('Deploy')]);
    const answer = run.requestApproval({ command: 'make deploy' });
    await eventually(() => expect(asking.stderr).toMatch(new RegExp(`make deploy[^]*approve ${id}`)));
    await json('approve', id);
    expect(await answer).toBe('session');

    await json('cancel', id);
    const { code, stdout } = await asking.exited;
    expect([code, JSON.parse(stdout).run.status]).toEqual([1, 'canceled']);
    await json('retry', id);
    (await hermesRun('Deploy')).complete('Deployed.');
  });

  it('follows the latest run through a restart of the server, with no gap or repeat', async () => {
    await json('run', '--agent', 'product', '--prompt', 'Long', '--no-wait');
    const run = await hermesRun('Long');
    const following = launch(['logs', '--follow', '--json'], env);
    run.useTool('terminal', 'step 1');
    await eventually(() => expect(following.stdout).toContain('step 1'));

    await product.stop();
    await eventually(() => expect(following.stderr).toContain('is away'));
    run.useTool('terminal', 'step 2');
    await product.start();
    await eventually(() => expect(following.stdout).toContain('step 2'));
    for (let step = 3; step <= 300; step++) run.useTool('terminal', `step ${step}`);
    await eventually(() => expect(following.stdout).toContain('step 300'));
    run.complete('Done.');

    const { code, stdout } = await following.exited;
    const { events } = await json('logs');
    expect(code).toBe(0);
    expect(events.length).toBeGreaterThanOrEqual(600);
    expect(
      stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    ).toEqual(events);
  });

  it('stops following, without complaint, when its reader goes away', async () => {
    const asking = ask('Endless');
    const [id, run] = await Promise.all([runIdOf(asking), hermesRun('Endless')]);
    const following = launch(['logs', '--run', id, '--follow'], env);
    following.child.stdout.destroy();
    run.useTool('terminal', 'ls');
    expect(await following.exited).toMatchObject({ code: 0, stderr: `Run ${id} on product: Endless\n` });
    run.complete('Done.');
    await runStatus(id, 'completed');
    await asking.exited;
  });
});

describe('keys and organizations', () => {
  const withKey = (key, ...args) => callCli(args, { PARALLAX_API_URL: product.url, PARALLAX_API_KEY: key });

  it('makes a read-only key that reads, cannot write, and stops working when revoked', async () => {
    const key = (await cli('keys', 'create', '--scope', 'user', '--name', 'viewer', '--read-only')).stdout.trim();
    const [, id] = /(key_\w+) +viewer +read-only/.exec((await withKey(key, 'keys')).stdout);
    expect(await withKey(key, 'keys', 'revoke', id)).toEqual(failure('read-only'));
    expect(await cli('keys', 'revoke', 'key_misspelt')).toEqual(failure('no key'));
    await json('keys', 'revoke', id);
    expect(await withKey(key, 'agents')).toEqual(failure('PARALLAX_API_KEY'));
  });

  it('makes an organization that starts empty', async () => {
    const { org, userKey } = await json('org', 'create', 'Globex');
    expect((await cli('org', 'list')).stdout).toMatch(new RegExp(`${org.id} +Globex +no`));
    expect((await withKey(userKey.key, 'runs')).stdout).toContain('No runs yet');
  });
});
