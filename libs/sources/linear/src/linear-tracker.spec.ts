import { randomUUID } from 'node:crypto';
import { LinearSimulator } from '#simulators';
import { DIRECT_CLIENT } from '#sources/port';
import { checkProjectAccess } from '#sources/registry';
import { wholePoll } from '../../../../test/support/whole-poll.js';
import { linearAdapter } from './linear-adapter.js';
import { linearProjectSchema } from './linear-project.js';

const { signal } = new AbortController();
const NOTHING = { distrustCache: false, interests: new Set(), openPulls: [] };
const COMMENTS = { ...NOTHING, interests: new Set(['comment']) };

let linear, team, waits;

beforeEach(async () => {
  linear = await LinearSimulator.start();
  team = linear.addTeam('ENG');
  waits = [];
});
afterEach(() => linear.close());

const aProject = (fields = {}) =>
  linearProjectSchema.parse({
    id: 'shop',
    provider: 'linear',
    apiUrl: linear.url,
    token: linear.maintainer.token,
    filters: { team: 'eng' },
    ...fields,
  });

const connect = (fields = {}) =>
  linearAdapter.connect(aProject(fields), {
    ...DIRECT_CLIENT,
    park: async ({ waitMs }) => (waits.push(waitMs), new Date()),
  });

/** Each call is one poll, which carries on from the last. */
function poller(options = NOTHING, tracker = connect()) {
  let cursor = null;
  return async () => {
    const result = await wholePoll(tracker, cursor, options);
    cursor = JSON.parse(JSON.stringify(result.cursor));
    const refs = result.fetchedItems.map(({ item }) => item.ref);
    return { ...result, refs, toRead: result.alsoRead.map(({ key }) => key) };
  };
}

const read = (key, tracker = connect()) => tracker.read({ key, kind: 'issue' });

describe('polling', () => {
  it("lists only the team's open issues, then each change once, and idles on one request", async () => {
    const issue = team.openIssue({ title: 'Old' });
    team.openIssue({ title: 'Finished', state: 'Done' });
    linear.addTeam('OPS').openIssue({ title: 'Elsewhere' });
    linear.advanceClock(600);
    const poll = poller(COMMENTS);
    expect((await poll()).refs).toEqual([issue.identifier]);

    issue.setState('Canceled');
    expect(await poll()).toMatchObject({ listsAllOpen: false, fetchedItems: [{ item: { isClosed: true } }] });
    expect((await poll()).refs).toEqual([]);

    linear.advanceClock(120);
    await poll();
    linear.requests.length = 0;
    expect((await poll()).refs).toEqual([]);
    expect(linear.requests).toHaveLength(1);
    linear.advanceClock(7 * 3600);
    expect((await poll()).listsAllOpen).toBe(true);
  });

  it.each([
    { name: 'archived', act: (issue) => issue.archive() },
    { name: 'trashed', act: (issue) => issue.delete() },
    { name: 'moved to another team', act: (issue) => issue.moveTo(linear.addTeam('OPS')) },
  ])('names an issue that was $name once, and reads it as gone', async ({ act }) => {
    const issue = team.openIssue({ title: 'Work' });
    const poll = poller();
    await poll();
    act(issue);
    linear.addTeam('WEB').openIssue({ title: 'Never ours' });
    expect(await poll()).toMatchObject({ refs: [], toRead: [issue.id] });
    expect((await poll()).toRead).toEqual([]);
    expect(await read(issue.id)).toBeNull();
  });

  it('names an issue once for its new comments, and only when there is an interest', async () => {
    const issue = team.openIssue({ title: 'Work' });
    const [poll, indifferent] = [poller(COMMENTS), poller()];
    await Promise.all([poll(), indifferent()]);
    for (let count = 0; count < 60; count++) issue.comment('Hello');
    expect((await poll()).toRead).toEqual([issue.id]);
    expect((await poll()).toRead).toEqual([]);
    expect((await indifferent()).toRead).toEqual([]);
  });

  it('says when the team does not exist', async () => {
    await expect(poller(NOTHING, connect({ filters: { team: 'NOPE' } }))()).rejects.toThrow(
      'no team with the key NOPE',
    );
  });
});

describe('reading', () => {
  it('finds an issue by its identifier, with every label, for an OAuth token and a bare base URL', async () => {
    const app = linear.addApp('Helper');
    const labels = Array.from({ length: 70 }, (_, index) => `label-${index}`);
    const issue = team.openIssue({ title: 'A\0B', labels, project: 'Cart', assignee: linear.maintainer.id });
    issue.delegateTo(app.id);
    const { key, item } = await read('ENG-1', connect({ token: app.token, apiUrl: new URL(linear.url).origin }));
    expect(key).toBe(issue.id);
    expect(item.labels.toSorted()).toEqual(labels.toSorted());
    expect(item).toMatchObject({
      title: 'A\uFFFDB',
      author: linear.maintainer.id,
      assignees: [linear.maintainer.id, app.id],
      workspaceId: linear.workspaceId,
      group: 'Cart',
    });
  });

  it('names a wrong address or a refused token', async () => {
    await expect(read('ENG-1', connect({ apiUrl: `${linear.url}/v2`, filters: {} }))).rejects.toThrow('answered 404');
    await expect(read('ENG-1', connect({ token: 'lin_api_wrong' }))).rejects.toThrow("Check the project's token");
  });

  it('gives each edit an id that lasts while Linear merges more into its record', async () => {
    const issue = team.openIssue({ title: 'Before', labels: ['old'] });
    const { id: actor } = linear.addUser('Ada');
    linear.advanceClock(600);
    issue.addLabel('new', actor);
    const [first] = await connect().history(issue.id);
    issue.removeLabel('old', actor);
    issue.delegateTo(actor, actor);
    issue.edit({ title: 'After' }, actor);
    issue.setState('Done');
    expect(await connect().history(issue.id)).toMatchObject([
      { actor, edit: { field: 'labels', name: 'old', added: false } },
      { actor, edit: { field: 'labels', name: 'new', added: true }, id: first.id },
      { actor, edit: { field: 'assignees', name: actor, added: true } },
      { actor, edit: { field: 'title' }, previous: 'Before' },
      { actor: linear.maintainer.id, edit: { field: 'state' } },
    ]);
  });

  it('knows our own comment, posted once however often it is sent, and makes mentions plain', async () => {
    const issue = team.openIssue({ title: 'Work' });
    const tracker = connect();
    for (const isRepeat of [false, false, true]) {
      await tracker.postComment('ENG-1', { id: 'effect-1', markdown: 'Done.', isRepeat }, signal);
    }
    const profiles = 'https://linear.app/acme/profiles';
    issue.comment(`${profiles}/ada.l. [Bo B](${profiles}/bo), <${profiles}/cy> @[di](user://1) @e\\_f`);
    const query = { ...COMMENTS, since: new Date(0), effectIds: ['effect-0', 'effect-1'] };
    const [ours, theirs, ...others] = await tracker.occurrences(await read(issue.id), query);
    expect(ours).toMatchObject({ body: 'Done.', effectId: 'effect-1' });
    expect(theirs).toMatchObject({ body: '@ada.l. @bo, @cy @di @e_f', author: linear.maintainer.id });
    expect([theirs.effectId, others]).toEqual([undefined, []]);
  });
});

describe('labels', () => {
  it("uses the workspace's or the team's, never another team's, and creates the rest", async () => {
    linear.createLabel('Shared');
    linear.createLabel('theirs', { team: linear.addTeam('OPS') });
    const issue = team.openIssue({ title: 'Work', labels: ['Kept'] });
    const added = ['Shared', 'theirs', 'Kept', 'a/b'];
    const result = await connect().addLabels('ENG-1', ['shared', 'theirs', 'kept', 'a/b'], signal);
    expect(result).toEqual({ added, displaced: [] });
    expect(issue.labels.toSorted()).toEqual(added.toSorted());
  });

  it('swaps siblings, creates a missing child in its group, and refuses the group itself', async () => {
    linear.createLabel('Stage', { isGroup: true });
    for (const name of ['Draft', 'Ready']) linear.createLabel(name, { parent: 'Stage' });
    const issue = team.openIssue({ title: 'Work', labels: ['Draft'] });
    const add = (...names) => connect().addLabels(issue.id, names, signal);
    expect(await add('ready')).toEqual({ added: ['Ready'], displaced: ['Draft'] });
    expect(await add('Draft', 'stage/Live')).toEqual({ added: ['Live'], displaced: ['Ready'] });
    await expect(add('Stage')).rejects.toMatchObject({ kind: 'permanent' });
    for (const name of ['Stage/Live', 'absent']) await connect().removeLabel(issue.id, name, signal);
    expect(issue.labels).toEqual([]);
  });

  it("keeps the issue's other labels of a multi-select group", async () => {
    linear.createLabel('Area', { isGroup: true, groupType: 'multiSelect' });
    for (const name of ['Web', 'Till']) linear.createLabel(name, { parent: 'Area' });
    const issue = team.openIssue({ title: 'Work', labels: ['Web'] });
    const result = await connect().addLabels(issue.id, ['Till', 'Area/Stock'], signal);
    expect(result).toEqual({ added: ['Till', 'Stock'], displaced: [] });
    expect(issue.labels.toSorted()).toEqual(['Stock', 'Till', 'Web']);
  });

  it('names the labels to make by hand in a team where only owners may, before a write and at one', async () => {
    const { token } = linear.addUser('Ada');
    const warningsFor = async (fields) => (await checkProjectAccess(aProject(fields))).warnings;
    expect(await warningsFor({ token })).toEqual([]);
    team.labelManagement = 'owner';
    linear.createLabel('parallax:failed');
    expect(await warningsFor({})).toEqual([]);
    expect(await warningsFor({ token })).toMatchObject([
      { fix: 'Have an owner make these labels in Linear: parallax:in-progress, parallax:done.' },
    ]);

    const issue = team.openIssue({ title: 'Work' });
    const add = (name) => connect({ token }).addLabels(issue.id, [name], signal);
    await expect(add('reviewed')).rejects.toThrow('Make "reviewed" by hand');
    await expect(add('parallax:done')).rejects.toMatchObject({
      kind: 'permanent',
      message: expect.stringContaining('Make each of parallax:in-progress, parallax:done, parallax:failed by hand'),
    });
    for (const name of ['parallax:in-progress', 'parallax:done']) linear.createLabel(name, { team });
    await add('parallax:done');
    expect([issue.labels, await warningsFor({ token })]).toEqual([['parallax:done'], []]);
  });

  it('is not misled by a label that was renamed, or created by two runs at once', async () => {
    const label = linear.createLabel('reviewed');
    const [first, ...others] = [1, 2, 3].map(() => team.openIssue({ title: 'Work' }));
    const tracker = connect();
    await tracker.addLabels(first.id, ['reviewed'], signal);
    label.name = 'rejected';
    await Promise.all(others.map(({ id }) => tracker.addLabels(id, ['reviewed'], signal)));
    expect(others.map(({ labels }) => labels)).toEqual([['reviewed'], ['reviewed']]);
  });
});

it('warns that an OAuth token will lapse, and says so when it has', async () => {
  const { token } = linear.addApp('Helper');
  const { warnings } = await checkProjectAccess(aProject({ token }));
  expect(warnings).toMatchObject([
    { detail: expect.stringContaining('lapses'), fix: expect.stringContaining('API key') },
  ]);
  linear.advanceClock(25 * 3600);
  await expect(connect({ token }).account()).rejects.toThrow(/lapses after 24 hours.*personal API key/);
  expect(await connect().account()).toMatchObject({ login: 'maintainer' });
});

it('sets the state and the assignee, and says when there is no such thing', async () => {
  const [ada, app] = [linear.addUser('Ada'), linear.addApp('Helper')];
  const { id } = team.openIssue({ title: 'Work' });
  const tracker = connect();
  expect(await tracker.setState(id, 'done', signal)).toEqual({ state: 'Done', isClosed: true });
  expect(await tracker.setAssignee(id, ada.email.toUpperCase(), signal)).toEqual([ada.id]);
  expect(await tracker.setAssignee(id, app.id, signal)).toEqual([ada.id, app.id]);
  expect(await tracker.setAssignee(id, null, signal)).toEqual([]);
  await expect(tracker.setState(id, 'Shipped', signal)).rejects.toMatchObject({ kind: 'permanent' });
  await expect(tracker.setAssignee(id, 'nobody', signal)).rejects.toMatchObject({ kind: 'permanent' });
});

const errorOf = (extensions) => ({ errors: [{ message: 'No', extensions }] });

it.each([
  { name: 'a limit as 400', status: 400, body: errorOf({ code: 'RATELIMITED' }), kind: 'limited', parked: [undefined] },
  { name: 'a limit as 429', status: 429, headers: { 'retry-after': '7' }, kind: 'limited', parked: [7000] },
  { name: 'a refusal in a 200', status: 200, body: errorOf({ type: 'forbidden' }), kind: 'permanent' },
  { name: 'a lock timeout as 400', status: 400, body: errorOf({ type: 'lock timeout' }), kind: 'transient' },
  { name: 'an error beside data', status: 200, body: { ...errorOf({}), data: { result: { success: true } } } },
  { name: '`success: false`', status: 200, body: { data: { result: { success: false } } } },
  { name: 'a page of HTML', status: 200, body: '<html>' },
  { name: 'an outage', status: 503 },
])('classifies $name', async ({ status, body, headers, kind = 'transient', parked = [] }) => {
  const { id } = team.openIssue({ title: 'Work' });
  linear.faults.add({ status, body, headers });
  const posting = connect().postComment(id, { id: 'effect-1', markdown: 'Done.', isRepeat: false }, signal);
  await expect(posting).rejects.toMatchObject({ kind });
  expect(waits).toEqual(parked);
});

it('reads deliveries of any age, and passes over other teams and other types', () => {
  const id = randomUUID();
  const deliver = (payload) => {
    const body = Buffer.from(JSON.stringify({ ...payload, webhookTimestamp: 0 }));
    return linearAdapter.webhooks.read(aProject(), body);
  };
  const address = { key: id, kind: 'issue' };
  const elsewhere = { type: 'Issue', data: { id, team: { key: 'OPS' } } };
  expect(deliver({ type: 'Issue', data: { id }, updatedFrom: { labelIds: [] } })).toEqual([
    { ...address, suspectHistory: true },
  ]);
  expect(deliver({ type: 'Comment', data: { issueId: id } })).toEqual([address]);
  expect(deliver({ ...elsewhere, updatedFrom: { teamId: team.id } })).toEqual([address]);
  expect(deliver(elsewhere)).toEqual([]);
  expect(deliver({ type: 'Project', data: { id } })).toEqual([]);
  expect(() => deliver({ type: 'Issue' })).toThrow('not a Linear event');
});

it('knows its refs and URLs', () => {
  const keys = ['eng-12', 'OPS-1', 'acme/shop#1'].map((ref) => linearAdapter.keyOf(aProject(), ref));
  expect(keys).toEqual(['ENG-12', undefined, undefined]);
  expect(linearAdapter.refIn(new URL('https://linear.app/acme/issue/eng-12/a-title#comment-1'))).toBe('ENG-12');
  expect(linearAdapter.refIn(new URL('https://linear.app/acme/project/eng-12'))).toBeUndefined();
});
