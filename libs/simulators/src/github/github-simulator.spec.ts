import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { createAppAuth } from '@octokit/auth-app';
import { Octokit } from '@octokit/core';
import { verify } from '@octokit/webhooks-methods';
import { GithubSimulator } from './github-simulator.js';

const SHOP = '/repos/acme/shop';
let github, repo, token;

beforeEach(async () => {
  github = await GithubSimulator.start({ basePath: '/api/v3' });
  repo = github.addRepo('acme', 'shop');
  ({ token } = github.addUser('ada', { scopes: ['repo'] }));
});

afterEach(() => github.close());

async function call(method, path, body?, headers = {}) {
  const response = await fetch(path.startsWith('/') ? github.url + path : path, {
    method,
    headers: { authorization: `Bearer ${token}`, ...headers },
    body: body && JSON.stringify(body),
  });
  const answer = await response.text();
  return { status: response.status, headers: Object.fromEntries(response.headers), body: answer && JSON.parse(answer) };
}

const get = (path, headers?) => call('GET', path, undefined, headers);
const numbers = ({ body }) => body.map(({ number }) => number);

describe('reading', () => {
  it('lists pull requests among the issues, under another id, and drops what was deleted', async () => {
    repo.openIssue({ title: 'Gone' }).delete();
    repo.openPull({ title: 'Fix', reviewers: ['ada'] });
    const { body: listed } = await get(`${SHOP}/issues`);
    const { body: pull } = await get(`${SHOP}/pulls/2`);

    expect(listed).toMatchObject([{ number: 2, body: null, pull_request: { merged_at: null } }]);
    expect(pull).toMatchObject({ requested_reviewers: [{ login: 'ada' }], head: { sha: repo.item(2).headSha } });
    expect(pull.id).not.toBe(listed[0].id);
    expect([(await get(`${SHOP}/issues/1`)).status, (await get(`${SHOP}/issues/3`)).status]).toEqual([410, 404]);
  });

  it('pages by a cursor that survives a change mid-walk, and refuses a deep page without one', async () => {
    for (let count = 0; count < 4; count++) repo.openIssue({ title: 'Bug' });
    const first = await get(`${SHOP}/issues?per_page=2`);
    repo.item(4).close();
    const second = await get(/<(.+)>; rel="next"/.exec(first.headers.link)[1]);

    expect([...numbers(first), ...numbers(second)]).toEqual([4, 3, 2, 1]);
    expect(second.headers.link).toBeUndefined();
    expect((await get(`${SHOP}/issues?page=11`)).status).toBe(422);
  });

  it('filters on its own clock, which a comment moves the item along', async () => {
    const [commented] = [repo.openIssue({ title: 'One' }), repo.openIssue({ title: 'Two' })];
    github.advanceClock(600);
    const since = new Date((await get('/user')).headers.date).toISOString();
    commented.comment('Still here.');
    expect(numbers(await get(`${SHOP}/issues?since=${since}`))).toEqual([1]);
  });

  it('answers 304 for free, to the same token only, until something changes', async () => {
    const issue = repo.openIssue({ title: 'Bug' });
    const conditional = { 'if-none-match': (await get(`${SHOP}/issues`)).headers.etag };
    expect([(await get(`${SHOP}/issues`, conditional)).status, github.quotaUsed]).toEqual([304, 1]);

    const other = { ...conditional, authorization: `token ${github.maintainer.token}` };
    expect((await get(`${SHOP}/issues`, other)).status).toBe(200);
    issue.addLabel('bug');
    expect((await get(`${SHOP}/issues`, conditional)).status).toBe(200);
  });

  it('says who did what', async () => {
    const pull = repo.openPull({ title: 'Fix', labels: ['bug'], reviewers: ['ada'], by: 'eve' });
    pull.review({ state: 'approved' }, 'ada');
    pull.pushAs({ author: 'ada' }, 'eve');
    pull.edit({ body: 'New' }, 'eve');
    pull.comment('Thanks.');
    pull.merge();
    const history = async (kind) =>
      (await get(`${SHOP}/issues/1/${kind}`)).body.map(({ event, actor }) => [event, actor?.login].join(' ').trim());

    expect(pull.reviewers).toEqual([]);
    expect(await history('events')).toEqual([
      'labeled eve',
      'review_requested eve',
      'merged maintainer',
      'closed maintainer',
    ]);
    expect((await history('timeline')).slice(3, 6)).toEqual(['reviewed', 'committed', 'commented maintainer']);
    expect((await get(`${SHOP}/pulls/1/reviews`)).body).toMatchObject([{ state: 'APPROVED' }]);
    expect((await get(`${SHOP}/commits/${pull.headSha}`)).body.author.login).toBe('ada');
    expect((await get(`${SHOP}/activity?ref=${pull.head}`)).body[0]).toMatchObject({
      after: pull.headSha,
      actor: { login: 'eve' },
    });
    expect((await get(`${SHOP}/collaborators/eve/permission`)).body.permission).toBe('none');

    const { repository } = await new Octokit({ baseUrl: github.url, auth: token }).graphql(
      'query($owner:String!,$repo:String!,$number:Int!){repository(owner:$owner,name:$repo){issueOrPullRequest(number:$number){... on Comment{editor{login}}}}}',
      { owner: 'acme', repo: 'shop', number: 1 },
    );
    expect(repository.issueOrPullRequest.editor).toEqual({ login: 'eve' });
  });
});

describe('writing', () => {
  it('matches labels ignoring case, and answers 404 for one that is absent', async () => {
    const issue = repo.openIssue({ title: 'Bug', labels: ['Area/UI'] });
    await call('POST', `${SHOP}/issues/1/labels`, { labels: ['area/ui', 'new'] });
    expect(issue.labels).toEqual(['Area/UI', 'new']);
    expect((await call('POST', `${SHOP}/labels`, { name: 'NEW' })).body.errors[0].code).toBe('already_exists');
    expect((await call('POST', `${SHOP}/issues/1/labels`, { labels: ['x'.repeat(51)] })).status).toBe(422);

    const remove = async () => (await call('DELETE', `${SHOP}/issues/1/labels/area%2Fui`)).status;
    expect([await remove(), await remove()]).toEqual([200, 404]);
  });

  it('skips an assignee without access, unless the whole set is replaced', async () => {
    const issue = repo.openIssue({ title: 'Bug', assignees: ['maintainer'] });
    await call('POST', `${SHOP}/issues/1/assignees`, { assignees: ['ada', 'nobody'] });
    expect(issue.assignees).toEqual(['maintainer', 'ada']);
    expect((await call('PATCH', `${SHOP}/issues/1`, { assignees: ['nobody'] })).status).toBe(422);
    await call('PATCH', `${SHOP}/issues/1`, { assignees: ['ada'], state: 'closed' });
    expect([issue.assignees, issue.state]).toEqual([['ada'], 'closed']);
  });

  it('takes a comment up to the limit, also through the redirect of a rename', async () => {
    const issue = repo.openIssue({ title: 'Bug' });
    repo.rename('acme', 'store');
    const post = async (length) =>
      (await call('POST', `${SHOP}/issues/1/comments`, { body: 'x'.repeat(length) })).status;

    expect([await post(65_536), await post(65_537)]).toEqual([201, 422]);
    expect(issue.comments).toEqual([{ id: expect.any(Number), author: 'ada', body: expect.any(String) }]);
    expect((await get(SHOP)).body.full_name).toBe('acme/store');
    expect(github.requests.map(({ status }) => status)).toEqual([307, 201, 307, 422, 301, 200]);
  });

  it.each([
    ['triage', 200],
    ['read', 403],
    ['none', 404],
  ])('answers a label from role %s with %d', async (role, status) => {
    repo.openIssue({ title: 'Bug' });
    repo.setRole('ada', role);
    expect((await call('POST', `${SHOP}/issues/1/labels`, ['bug'])).status).toBe(status);
  });

  it('lets an App write as its bot for an hour, given its own key', async () => {
    const app = github.addApp({ slug: 'parallax' });
    const connect = (auth) => new Octokit({ baseUrl: github.url, authStrategy: createAppAuth, auth });
    const issue = repo.openIssue({ title: 'Bug' });
    const octokit = connect(app);
    await octokit.request(`POST ${SHOP}/issues/1/comments`, { body: 'Hello.' });

    expect(issue.comments[0].author).toBe('parallax[bot]');
    expect((await octokit.request(`GET ${SHOP}/installation`)).data.id).toBe(app.installationId);
    const { privateKey } = github.addApp({ slug: 'other' });
    await expect(connect({ ...app, privateKey }).request(`GET ${SHOP}`)).rejects.toMatchObject({ status: 401 });

    ({ token } = await octokit.auth({ type: 'installation' }));
    expect((await get('/user')).status).toBe(403);
    github.advanceClock(3600);
    expect((await get(SHOP)).status).toBe(401);
  });
});

describe('permissions', () => {
  const READS = ['issues', 'pulls', 'commits/x', 'commits/x/status', 'actions/runs', 'commits/x/check-runs'];
  const statuses = async () => {
    const { headSha } = repo.openPull({ title: 'Fix' });
    const answers = await Promise.all(READS.map((path) => get(`${SHOP}/${path.replace('/x', `/${headSha}`)}`)));
    return [...answers, await call('POST', `${SHOP}/issues/1/labels`, ['bug'])].map(({ status }) => status);
  };

  it.each([
    ["the guide's token", 'private', {}, [200, 200, 200, 200, 200, 403, 200]],
    ["the guide's token", 'public', {}, [200, 200, 200, 200, 200, 200, 200]],
    ['a token for issues', 'private', { permissions: { issues: 'write' } }, [200, 403, 403, 403, 403, 403, 403]],
    ['a token for nothing', 'public', { permissions: {} }, [200, 200, 200, 200, 200, 200, 403]],
    ['the scope repo', 'private', { scopes: ['repo'] }, [200, 200, 200, 200, 200, 200, 200]],
    ['the scope public_repo', 'private', { scopes: ['public_repo'] }, [404, 404, 404, 404, 404, 404, 404]],
    ['the scope public_repo', 'public', { scopes: ['public_repo'] }, [200, 200, 200, 200, 200, 200, 200]],
    ['no scope', 'public', { scopes: [] }, [200, 200, 200, 200, 200, 200, 404]],
  ])('answers %s on a %s repository', async (_, visibility, user, expected) => {
    repo.isPrivate = visibility === 'private';
    ({ token } = github.addUser('ada', user));
    expect(await statuses()).toEqual(expected);
  });

  it("names the permission, and keeps an App's token to those that it was issued with", async () => {
    const app = github.addApp({ slug: 'narrow', permissions: { checks: 'read' } });
    ({ token } = await new Octokit({ baseUrl: github.url, authStrategy: createAppAuth, auth: app }).auth({
      type: 'installation',
    }));
    github.setAppPermissions(app.appId, { issues: 'write' });
    expect(await statuses()).toEqual([403, 403, 403, 403, 403, 200, 403]);
    expect(await get(`${SHOP}/actions/runs`)).toMatchObject({
      headers: { 'x-accepted-github-permissions': 'actions=read' },
      body: { message: 'Resource not accessible by integration' },
    });
    expect(() => github.addUser('ada', { permissions: { checks: 'read' } })).toThrow('cannot have the Checks');
  });
});

describe('limits', () => {
  it('refuses until the reset, and counts only requests sent after the warning', async () => {
    github.exhaustQuota({ token, resetInSeconds: 600 });
    expect(await get('/user')).toMatchObject({ status: 403, headers: { 'x-ratelimit-remaining': '0' } });
    expect(github.violations).toBe(0);
    await get('/user');
    github.advanceClock(601);
    expect([(await get('/user')).status, github.violations, github.quotaUsed]).toEqual([200, 1, 1]);
  });

  it('notices a client that ignores retry-after', async () => {
    github.secondaryLimit({ retryAfterSeconds: 600, status: 429 });
    expect(await get('/user')).toMatchObject({ status: 429, headers: { 'retry-after': '600' } });
    await get('/user');
    github.advanceClock(600);
    await get('/user');
    expect(github.violations).toBe(1);
  });
});

describe('webhooks', () => {
  let receiver, received, url;

  beforeEach(async () => {
    received = [];
    receiver = createServer(async (request, response) => {
      received.push({ headers: request.headers, body: await text(request) });
      response.writeHead(202).end();
    });
    await once(receiver.listen(0, '127.0.0.1'), 'listening');
    url = `http://127.0.0.1:${receiver.address().port}`;
  });

  afterEach(() => receiver.close());

  it.each(['json', 'form'])('signs the %s body of every change', async (contentType) => {
    const hook = repo.addWebhook({ url, secret: 'hush', contentType });
    repo.openPull({ title: 'Naïve fix', labels: ['bug'] });
    await call('POST', `${SHOP}/issues/1/comments`, { body: 'Hello.' });
    await hook.settled();

    expect(hook.deliveries.map(({ event, action, status }) => [event, action, status])).toEqual([
      ['ping', undefined, 202],
      ['pull_request', 'opened', 202],
      ['pull_request', 'labeled', 202],
      ['issue_comment', 'created', 202],
    ]);
    for (const { headers, body } of received)
      expect(await verify('hush', body, headers['x-hub-signature-256'])).toBe(true);
  });

  it('sends a held delivery as it was then, and again under the same id', async () => {
    const hook = repo.addWebhook({ url, secret: 'hush', mode: 'hold' });
    repo.openIssue({ title: 'Bug', by: 'ada' }).close();
    const [, opened] = hook.deliveries;
    await hook.deliver(opened);
    await hook.deliver(opened);

    expect(received.map(({ headers }) => headers['x-github-delivery'])).toEqual([opened.id, opened.id]);
    expect(JSON.parse(received[0].body)).toMatchObject({ issue: { state: 'open' }, sender: { login: 'ada' } });
  });

  it('abandons a backlog of deliveries on close', async () => {
    const hook = repo.addWebhook({ url, concurrency: 1 });
    for (let count = 0; count < 5; count++) repo.openIssue({ title: 'Bug' });
    await github.close();
    await hook.settled();
    expect(hook.deliveries.filter(({ error }) => error)).toHaveLength(6);
  });
});

describe('checks', () => {
  it('lists the latest run of each name on a commit, and leaves the pull request untouched', async () => {
    const pull = repo.openPull({ title: 'Fix', head: 'fix/cart' });
    const webhook = repo.addWebhook({ url: github.url, mode: 'drop' });
    const path = `${SHOP}/commits/fix/cart/check-runs`;
    github.advanceClock(60);
    pull.check({ name: 'test', conclusion: null });
    pull.check({ name: 'test', conclusion: 'failure' });
    const failed = await get(path);
    const unchanged = await get(path, { 'if-none-match': failed.headers.etag });
    pull.check({ name: 'test', conclusion: null });

    expect(failed.body).toMatchObject({ total_count: 1, check_runs: [{ status: 'completed', conclusion: 'failure' }] });
    expect(unchanged.status).toBe(304);
    expect((await get(path)).body.check_runs).toMatchObject([{ status: 'in_progress', completed_at: null }]);
    expect((await get(`${path}?filter=all&per_page=1`)).body).toMatchObject({ total_count: 2, check_runs: [{}] });
    expect(pull.updatedAt).toBe(pull.createdAt);
    expect(JSON.parse(webhook.deliveries[2].body)).toMatchObject({
      action: 'completed',
      check_run: { head_sha: pull.headSha, pull_requests: [{ number: 1 }] },
    });
    expect((await get(`${SHOP}/commits/${pull.push()}/check-runs`)).body.total_count).toBe(0);
  });

  it('combines the latest status of each context, and calls none at all pending', async () => {
    const pull = repo.openPull({ title: 'Fix' });
    const combined = async () => (await get(`${SHOP}/commits/${pull.headSha}/status`)).body;
    expect(await combined()).toMatchObject({ state: 'pending', total_count: 0 });
    pull.status({ context: 'build', state: 'error' });
    expect(await combined()).toMatchObject({ state: 'failure', statuses: [{ context: 'build', state: 'error' }] });
    pull.status({ context: 'build', state: 'success' });
    expect(await combined()).toMatchObject({ state: 'success', total_count: 1 });
  });
});

describe('provenance', () => {
  it('keeps every version of an edited body, newest first', async () => {
    const issue = repo.openIssue({ title: 'Bug', body: 'One', by: 'stranger' });
    const query = `query($owner: String!, $repo: String!, $number: Int!) { repository(owner: $owner, name: $repo) {
      issueOrPullRequest(number: $number) { ... on Issue {
        userContentEdits(first: 10) { nodes { editedAt editor { login } diff } } } } } }`;
    const versions = async () => {
      const variables = { owner: 'acme', repo: 'shop', number: 1 };
      const { body } = await call('POST', new URL('/api/graphql', github.url).href, { query, variables });
      return body.data.repository.issueOrPullRequest.userContentEdits.nodes;
    };
    expect(await versions()).toEqual([]);
    issue.edit({ body: 'Two' }, 'ada');
    expect(await versions()).toMatchObject([
      { diff: 'Two', editor: { login: 'ada' } },
      { diff: 'One', editor: { login: 'stranger' } },
    ]);
  });

  it("credits a template's label to the author, and says what a title was", async () => {
    repo.openIssue({ title: 'Bug', labels: ['bug'], by: 'stranger' }).edit({ title: 'Crash' });
    expect((await get(`${SHOP}/issues/1/events`)).body).toMatchObject([
      { event: 'labeled', actor: { login: 'stranger' } },
      { event: 'renamed', rename: { from: 'Bug', to: 'Crash' } },
    ]);
  });
});
