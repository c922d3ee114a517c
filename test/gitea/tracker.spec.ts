import { descriptionOf, serverOf } from '#descriptions';
import { giteaAdapter } from '#sources/gitea';
import { DIRECT_CLIENT, ItemGone } from '#sources/port';
import { checkProjectAccess, projectSchema, refFrom } from '#sources/registry';
import { eventually } from '../support/eventually.js';
import { callAs, describeWithGitea, GiteaRepository, newToken, nextSecond } from '../support/gitea.js';
import { wholePoll } from '../support/whole-poll.js';
import { listenTo } from './gitea-driver.js';

const POLL = { distrustCache: false, interests: new Set(), openPulls: [] };
const numbersIn = ({ fetchedItems }) => fetchedItems.map(({ item }) => item.number).sort((a, b) => a - b);

it("reads a repository's address under a sub-path, and demands the API's address", () => {
  const page = 'https://git.example.com/code/acme/shop/pulls/3';
  const { apiUrl, filters } = descriptionOf('gitea').watching.parse(page);
  const project = { id: 'shop', provider: 'gitea', apiUrl, filters };
  expect([apiUrl, serverOf(project), refFrom(page)]).toEqual([
    'https://git.example.com/code/api/v1',
    'git.example.com/code',
    'acme/shop#3',
  ]);
  const problems = (url) =>
    projectSchema.safeParse({ ...project, apiUrl: url }).error?.issues.map(({ message }) => message);
  const advice = [expect.stringContaining('https://git.example.com/api/v1')];
  expect([`${apiUrl}/`, 'https://git.example.com', undefined].map(problems)).toEqual([undefined, advice, advice]);
});

describeWithGitea('the tracker on a real Gitea', () => {
  /** `send` stands in for `fetch`. */
  async function setUp(options = {}, send = fetch) {
    const repo = await GiteaRepository.create(options);
    const id = String((await repo.call('GET', '')).id);
    const source = { id, name: repo.slug, formerNames: [], keyPrefix: repo.slug };
    const connect = (fields = {}) =>
      giteaAdapter.connect(repo.project({ source, ...fields }), { ...DIRECT_CLIENT, fetch: send });
    const keyOf = (number) => `${source.keyPrefix}#${number}`;
    return { repo, connect, keyOf, tracker: connect() };
  }

  it('reads every page, misses nothing when items are deleted between two, and then reads only changes', async () => {
    const { repo, tracker } = await setUp();
    for (let count = 0; count < 53; count++) await repo.openIssue();
    const first = await tracker.poll(null, POLL);
    expect([first.fetchedItems.length, 'position' in first]).toEqual([50, true]);
    for (const number of [52, 53]) await repo.call('DELETE', `/issues/${number}`);
    const rest = await wholePoll(tracker, null, { ...POLL, position: first.position });
    expect(rest.listsAllOpen).toBe(true);
    expect(numbersIn(rest)).toEqual(expect.arrayContaining([1, 2, 3]));

    await nextSecond();
    const { updated_at: closedAt } = await repo.edit(7, { state: 'closed' });
    const minuteLater = Date.parse(closedAt) + 60_000;
    // The cursor and the clock are those of a minute later, when only the closing is within the overlap.
    const later = withClockAt(repo, minuteLater);
    const changes = await wholePoll(later, { ...rest.cursor, watermark: minuteLater }, POLL);
    expect(changes).toMatchObject({ listsAllOpen: false, fetchedItems: [{ item: { number: 7, isClosed: true } }] });
  });

  function withClockAt(repo, time) {
    async function dated(url, init) {
      const response = await fetch(url, init);
      const headers = { ...Object.fromEntries(response.headers), date: new Date(time).toUTCString() };
      return new Response(response.body, { status: response.status, headers });
    }
    return giteaAdapter.connect(repo.project(), { ...DIRECT_CLIENT, fetch: dated });
  }

  it('reads a long history from a server that always pages it', async () => {
    const paging = (url, init) => fetch(/timeline\?limit=1$/.test(url) ? `${url}&page=1` : url, init);
    const { repo, tracker, keyOf } = await setUp({}, paging);
    const number = await repo.openIssue();
    for (let count = 0; count < 52; count++) await repo.edit(number, { title: `Title ${count}` }, 'bob');
    const history = await tracker.history(keyOf(number));
    expect([history.length, history.at(-1)]).toMatchObject([52, { actor: 'bob', previous: 'Title 50' }]);
  });

  it("trusts writers, in teams too, and never a team's reader, whom Gitea lists as assignable", async () => {
    const { repo, connect } = await setUp();
    const trusted = async () => {
      const { vetting } = connect();
      const logins = ['ada', 'bob', 'wendy', 'rita', 'eve', 'nobody'];
      const answers = await Promise.all(logins.map((login) => vetting.isTrusted(login)));
      return logins.filter((_, index) => answers[index]);
    };
    const missing = async () =>
      (await checkProjectAccess(repo.project())).missingPermissions.map((one) => one.permission);
    await repo.addTeam('writers', 'write', ['wendy']);
    await repo.grant('eve', 'read');
    expect([await trusted(), await missing()]).toEqual([['ada', 'bob', 'wendy'], []]);

    await repo.addTeam('readers', 'read', ['rita']);
    expect([await trusted(), await missing()]).toEqual([
      [],
      [expect.stringContaining('Administrator access'), expect.stringContaining('the team writers')],
    ]);

    await repo.grant('parallax', 'admin');
    const { id } = (await repo.call('GET', '/teams')).find(({ name }) => name === 'writers');
    await callAs('ada', 'PUT', `/teams/${id}/members/parallax`);
    expect([await trusted(), await missing()]).toEqual([['ada', 'bob', 'wendy'], []]);
  });

  it("uses the organization's labels in any case, makes a missing one once, and tells what an exclusive one displaced", async () => {
    const { repo, tracker, connect, keyOf } = await setUp();
    for (const name of ['stage/Todo', 'stage/Done'])
      await repo.createLabel(name, { exclusive: true, inOrganization: true });
    const [one, two] = [await repo.openIssue({ labels: ['stage/Todo'] }), await repo.openIssue()];
    expect(await tracker.addLabels(keyOf(one), ['STAGE/done'])).toEqual({
      added: ['stage/Done'],
      displaced: ['stage/Todo'],
    });
    await Promise.all([one, two].map((number) => tracker.addLabels(keyOf(number), ['new'])));
    const narrow = connect({ token: await newToken('parallax', ['write:issue', 'read:repository']) });
    await narrow.addLabels(keyOf(two), ['stage/Todo']);
    expect((await repo.call('GET', '/labels')).map(({ name }) => name)).toEqual(['new']);
    expect(await tracker.labels()).toEqual(['new', 'stage/Done', 'stage/Todo']);

    expect(await tracker.removeLabel(keyOf(one), 'stage/done')).toEqual(['stage/Done']);
    await tracker.removeLabel(keyOf(one), 'absent');
    expect([await repo.labelsOn(one), await repo.labelsOn(two)]).toEqual([['new'], ['new', 'stage/Todo']]);
  });

  it('takes names in any case, and knows our comment from a copy and a deleted item from a hidden one', async () => {
    const { repo, tracker, keyOf } = await setUp();
    const key = keyOf(await repo.openIssue());
    expect(await tracker.setState(key, 'Closed')).toEqual({ state: 'closed', isClosed: true });
    expect(await tracker.setAssignee(key, 'BOB')).toEqual(['bob']);
    for (const who of ['eve', 'nobody'])
      await expect(tracker.setAssignee(key, who)).rejects.toMatchObject({ kind: 'permanent' });
    const fetched = await tracker.read({ key, kind: 'issue' });
    expect(fetched.item).toMatchObject({ isClosed: true, assignees: ['bob'] });
    expect(await tracker.setAssignee(key, null)).toEqual([]);

    await tracker.postComment(key, { id: 'e1', markdown: 'Hi.', isRepeat: false });
    await repo.comment(1, (await repo.comments(1))[0].body, 'eve');
    const query = { since: new Date(0), interests: new Set(['comment']), effectIds: ['e1'] };
    expect(await tracker.occurrences(fetched, query)).toMatchObject([
      { author: 'parallax', body: 'Hi.', effectId: 'e1' },
      { author: 'eve', effectId: undefined },
    ]);

    await repo.call('PATCH', '', { has_issues: false });
    await expect(tracker.read({ key, kind: 'issue' })).rejects.toThrow('has issues turned off');
    await repo.call('PATCH', '', { has_issues: true });
    await repo.call('DELETE', '/issues/1');
    await expect(tracker.postComment(key, { id: 'e2', markdown: '', isRepeat: false })).rejects.toThrow(ItemGone);
  });

  it('loses no write when another repository takes the name between two of its requests', async () => {
    let renames = 0;
    let isDue = false;
    async function renaming(url, init) {
      if (isDue && url.includes('/issues/')) {
        isDue = false;
        const { owner, name } = repo;
        await repo.rename(`store-${++renames}`);
        await callAs('ada', 'POST', `/orgs/${owner}/repos`, { name });
      }
      return fetch(url, init);
    }
    const { repo, tracker, keyOf } = await setUp({}, renaming);
    const key = keyOf(await repo.openIssue());

    isDue = true;
    await tracker.addLabels(key, ['go']);
    isDue = true;
    const post = (isRepeat) => tracker.postComment(key, { id: 'e1', markdown: 'Hi.', isRepeat });
    await post(false).catch((error) => (error.kind === 'transient' ? post(true) : Promise.reject(error)));
    expect([renames, await repo.labelsOn(1), (await repo.comments(1)).length]).toEqual([2, ['go'], 1]);
    const names = [`${repo.owner}/shop`, repo.slug];
    expect(await Promise.all(names.map((name) => tracker.code.answersTo(name)))).toEqual([false, true]);
  });

  it('knows who pushed whatever the commit claims, who is still asked for a review, and when it was given', async () => {
    const { repo, tracker, keyOf } = await setUp({ hasCode: true });
    await repo.addTeam('writers', 'write', ['wendy']);
    await repo.push('fix', { 'a.txt': 'a\n' }, { by: 'parallax' });
    const number = await repo.openPull({ branch: 'fix', by: 'parallax' });
    const read = () => tracker.read({ key: keyOf(number), kind: 'pull_request' });
    const asked = await tracker.forge.requestReviewers(number, ['ada', `${repo.owner}/writers`, `${repo.owner}/none`]);
    const before = await read();
    expect([asked.refused, before.item.reviewers]).toEqual([[`${repo.owner}/none`], ['ada', 'writers']]);

    const draft = await repo.review(number, { body: 'Draft.', comments: [{ path: 'a.txt', line: 1, body: 'Why?' }] });
    await nextSecond();
    await repo.review(number, { verdict: 'commented', body: 'A question.' });
    await repo.push('fix', { 'a.txt': 'b\n' }, { by: 'bob', author: 'ada' });
    const after = await read();
    expect(after.item.reviewers).toEqual(['writers']);
    expect(await tracker.vetting.pushers(before.item, after.item)).toEqual({ logins: ['bob'], proven: true });
    const [review] = await tracker.occurrences(after, { interests: new Set(['pr_review']), effectIds: [] });
    expect([review.label, review.at > new Date(draft.submitted_at)]).toEqual(['commented', true]);

    await tracker.forge.requestReviewers(number, ['ada']);
    expect((await read()).item.reviewers).toEqual(['writers', 'ada']);
  });

  it('says what a token or its owner lacks', async () => {
    const repo = await GiteaRepository.create({ hasCode: true, isPrivate: true });
    const access = async (login, scopes) => checkProjectAccess(repo.project({ token: await newToken(login, scopes) }));
    expect(await checkProjectAccess(repo.project())).toEqual({ login: 'parallax', missingPermissions: [] });
    expect((await access('eve')).readOnlyBecause).toBe(`eve lacks write access to ${repo.slug}`);
    expect((await access('bob', ['read:issue', 'read:repository', 'read:user'])).readOnlyBecause).toContain(
      'write:issue',
    );
    expect(await access('bob', ['write:issue', 'read:repository', 'read:user'])).toMatchObject({
      missingPermissions: [{ permission: 'write:repository' }],
    });
    await expect(access('rita')).rejects.toMatchObject({ kind: 'permanent', status: 404 });
    await expect(checkProjectAccess(repo.project({ token: 'wrong' }))).rejects.toThrow("Check the project's token");
  });

  it("accepts only a signed delivery in JSON, and passes over another repository's", async () => {
    const repo = await GiteaRepository.create();
    const hooks = [await listenTo(repo), await listenTo(repo, { contentType: 'form' })];
    onTestFinished(() => Promise.all(hooks.map(({ close }) => close())));
    await repo.openIssue();
    const [json, form] = await eventually(() =>
      hooks.map(({ deliveries: [{ headers, body }] }) => ({ headers, body })),
    );
    const { signing, read } = giteaAdapter.webhooks;
    const verify = (secret, { headers, body }) => {
      const check = signing(secret, headers);
      check.update(body);
      check.assertHolds();
    };
    verify('secret', json);
    expect(() => verify('other', json)).toThrow('does not match');
    expect(() => verify('secret', form)).toThrow('application/json');
    expect(read(repo.project(), json.body)).toMatchObject([{ key: `${repo.slug}#1`, kind: 'issue' }]);
    expect(read(repo.project({ filters: { owner: 'other', repo: 'shop' } }), json.body)).toEqual([]);
  });
});
