import { createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { LinearSimulator } from './linear-simulator.js';

let linear, team, ada;

beforeEach(async () => {
  linear = await LinearSimulator.start();
  team = linear.addTeam('ENG');
  ada = linear.addUser('ada');
});

afterEach(() => linear.close());

async function ask(query, variables = {}, authorization = ada.token) {
  const response = await fetch(linear.url, {
    method: 'POST',
    headers: { authorization, 'content-type': 'application/json' },
    body: JSON.stringify({ query, variables }),
  });
  const { data, errors } = JSON.parse(await response.text());
  return { status: response.status, headers: Object.fromEntries(response.headers), data, error: errors?.[0] };
}

const titles = async (filter) => {
  const { data } = await ask('query($filter: IssueFilter) { issues(filter: $filter) { nodes { title } } }', { filter });
  return data.issues.nodes.map(({ title }) => title);
};
const update = (issue, input) =>
  ask('mutation($id: String!, $input: IssueUpdateInput!) { issueUpdate(id: $id, input: $input) { success } }', {
    id: issue.id,
    input,
  });

describe('admission', () => {
  it('wants an API key bare and an OAuth token after Bearer', async () => {
    const app = linear.addApp('agent');
    const headers = [ada.token, `Bearer ${ada.token}`, app.token, `Bearer ${app.token}`];
    const answers = await Promise.all(headers.map((header) => ask('{ viewer { id } }', {}, header)));
    expect(answers.map(({ status }) => status)).toEqual([200, 400, 401, 200]);
  });

  it('prices a query by its page sizes, and refuses one that is too dear or invalid', async () => {
    const cheap = await ask('{ issues { nodes { ...Parts } } } fragment Parts on Issue { id title createdAt }');
    const dear = await ask('query($n: Int) { issues(first: $n) { nodes { labels { nodes { id } } } } }', { n: 250 });
    expect(cheap.headers['x-complexity']).toBe('65');
    expect(dear).toMatchObject({ status: 400, error: { message: 'Query too complex' } });
    expect((await ask('{ viewer { login } }')).status).toBe(400);
  });

  it('refuses with a 400 until the reset, and counts who did not wait', async () => {
    linear.exhaustQuota({ resetInSeconds: 30 });
    const refused = await ask('{ viewer { id } }');
    await ask('{ viewer { id } }');
    linear.advanceClock(30);

    expect(refused).toMatchObject({ status: 400, error: { extensions: { code: 'RATELIMITED' } } });
    expect(Number(refused.headers['x-ratelimit-requests-reset'])).toBeGreaterThan(Date.now());
    expect([(await ask('{ viewer { id } }')).status, linear.violations]).toEqual([200, 1]);
  });

  it('fails the next matching operation inside a 200, without applying it', async () => {
    const issue = team.openIssue({ title: 'Bug' });
    linear.failNext({ operation: /issueUpdate/, type: 'lock timeout', message: 'Busy' });
    expect(await titles({})).toEqual(['Bug']);
    const failed = await update(issue, { assigneeId: ada.id });
    expect(failed).toMatchObject({ status: 200, error: { message: 'Busy', extensions: { type: 'lock timeout' } } });
    expect(issue.assignee).toBeNull();
    await update(issue, { assigneeId: ada.id });
    expect(issue.assignee).toBe(ada.id);
  });
});

describe('reading', () => {
  it.each([
    [{ labels: { name: { eqIgnoreCase: 'BUG' } } }, ['b', 'a']],
    [{ labels: { every: { name: { eq: 'bug' } }, length: { gt: 0 } } }, ['a']],
    [{ or: [{ assignee: { isMe: { eq: true } } }, { project: { name: { eq: 'Shop' } } }] }, ['c', 'b']],
    [{ assignee: { null: true }, state: { type: { nin: ['completed'] } } }, ['a']],
    [{ updatedAt: { gte: '-PT1M' }, team: { key: { in: ['ENG'] } } }, ['c']],
    [{ createdAt: { lt: '2020-01-01T00:00:00Z' } }, []],
  ])('filters by %j', async (filter, expected) => {
    team.openIssue({ title: 'a', labels: ['bug'] });
    team.openIssue({ title: 'b', labels: ['bug', 'ui'], assignee: ada.id });
    linear.advanceClock(120);
    team.openIssue({ title: 'c', state: 'Done', project: 'Shop' });
    expect(await titles(filter)).toEqual(expected);
  });

  it('pages newest first, 50 at a time and 250 at most', async () => {
    for (let count = 0; count < 52; count++) team.openIssue({ title: 'Bug' });
    const query = `query($after: String, $first: Int) {
      issues(after: $after, first: $first, orderBy: updatedAt) { nodes { number } pageInfo { hasNextPage endCursor } } }`;
    const first = (await ask(query)).data.issues;
    const second = (await ask(query, { after: first.pageInfo.endCursor })).data.issues;

    expect([first.nodes.length, first.pageInfo.hasNextPage]).toEqual([50, true]);
    expect(second).toMatchObject({ nodes: [{ number: 2 }, { number: 1 }], pageInfo: { hasNextPage: false } });
    expect((await ask(query, { first: 251 })).error.extensions.type).toBe('invalid input');
  });

  it('follows an issue to another team, into the trash and out of existence', async () => {
    const issue = team.openIssue({ title: 'Bug', labels: ['ours'] });
    const read = () => ask('{ issue(id: "ENG-1") { identifier trashed labelIds } }');
    issue.moveTo(linear.addTeam('OPS'));
    issue.delete();
    expect(await titles({})).toEqual([]);
    expect((await read()).data.issue).toEqual({ identifier: 'OPS-1', trashed: true, labelIds: [] });
    issue.purge();
    expect(await read()).toMatchObject({ status: 200, data: null, error: { message: 'Entity not found: Issue' } });
  });

  it("leaves the first three minutes out of the history, and merges one actor's quick changes", async () => {
    const issue = team.openIssue({ title: 'Bug' });
    issue.addLabel('early');
    linear.advanceClock(180);
    issue.addLabel('late', ada.id);
    issue.setState('Done', ada.id);
    issue.edit({ body: 'More' }, linear.addIntegration('Sentry').id);
    const { data } = await ask(`{ issue(id: "ENG-1") { history { nodes {
      actor { name } botActor { name } addedLabels { name } toState { name } updatedDescription } } } }`);

    expect(data.issue.history.nodes).toMatchObject([
      { actor: null, botActor: { name: 'Sentry' }, addedLabels: null, updatedDescription: true },
      { actor: { name: 'ada' }, botActor: null, addedLabels: [{ name: 'late' }], toState: { name: 'Done' } },
    ]);
  });
});

describe('writing', () => {
  it('applies a label change whole or not at all', async () => {
    const group = linear.createLabel('size', { isGroup: true });
    const [small, large] = ['small', 'large'].map((name) => linear.createLabel(name, { parent: group }).id);
    const foreign = linear.createLabel('theirs', { team: linear.addTeam('OPS') });
    const issue = team.openIssue({ title: 'Bug', labels: ['small'] });
    const refusal = async (input) => (await update(issue, input)).error?.message;

    expect(await refusal({ addedLabelIds: [large] })).toBe('labelIds not exclusive child labels');
    expect(await refusal({ addedLabelIds: [group.id] })).toMatch(/parent labels/);
    expect(await refusal({ addedLabelIds: [foreign.id], removedLabelIds: [small] })).toMatch(/incorrect team/);
    expect(await refusal({ removedLabelIds: [large] })).toBe('Label not on issue');
    expect(issue.labels).toEqual(['small']);
    expect(await refusal({ addedLabelIds: [large], removedLabelIds: [small] })).toBeUndefined();
    expect(issue.labels).toEqual(['large']);
  });

  it('creates a label once, and hands it down to sub-teams', async () => {
    linear.addTeam('WEB', { parent: team });
    const create = (name) =>
      ask('mutation($input: IssueLabelCreateInput!) { issueLabelCreate(input: $input) { success } }', {
        input: { name, teamId: team.id },
      });
    await create('bug');
    const { data } = await ask('{ team(id: "WEB") { labels { nodes { name inheritedFrom { team { key } } } } } }');
    expect(data.team.labels.nodes).toEqual([{ name: 'bug', inheritedFrom: { team: { key: 'ENG' } } }]);
    expect((await create('Bug')).error.message).toBe('Duplicate label name');
  });

  it("takes a comment's id once, and leaves the issue's updatedAt alone", async () => {
    const issue = team.openIssue({ title: 'Bug' });
    const id = randomUUID();
    const create = (chosen) =>
      ask('mutation($input: CommentCreateInput!) { commentCreate(input: $input) { comment { url } } }', {
        input: { id: chosen, issueId: issue.id, body: 'Hello' },
      });
    linear.advanceClock(120);
    await create(id);

    expect((await create(id)).error.message).toMatch(/Conflict on insert of Comment.*already exists/);
    expect((await create(`${id.slice(0, 14)}5${id.slice(15)}`)).error.message).toBe('Argument Validation Error');
    expect(issue.comments).toEqual([{ id, author: ada.id, body: 'Hello' }]);
    expect(await titles({ updatedAt: { gt: '-PT1M' } })).toEqual([]);
  });
});

it('signs its webhooks, and says what an update replaced', async () => {
  const received = [];
  const receiver = createServer(async (request, response) => {
    const body = await text(request);
    const signed = request.headers['linear-signature'] === createHmac('sha256', 'hush').update(body).digest('hex');
    received.push({ signed, ...JSON.parse(body) });
    response.end();
  }).listen(0, '127.0.0.1');
  await once(receiver, 'listening');
  const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  const webhook = linear.addWebhook({ url, secret: 'hush', concurrency: 1 });

  const issue = team.openIssue({ title: 'Bug' });
  issue.addLabel('bug', ada.id);
  issue.comment('Hello');
  issue.delete();
  await webhook.settled();
  receiver.close();

  expect(received).toMatchObject([
    { signed: true, type: 'Issue', action: 'create', organizationId: linear.workspaceId },
    { action: 'update', actor: { id: ada.id }, data: { labels: [{ name: 'bug' }] }, updatedFrom: { labelIds: [] } },
    { type: 'Comment', action: 'create', data: { body: 'Hello', issueId: issue.id } },
    { type: 'Issue', action: 'remove' },
  ]);
  expect(Object.keys(received[1].updatedFrom)).toEqual(['labelIds', 'updatedAt']);
});
