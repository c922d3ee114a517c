import { createHash } from 'node:crypto';
import { readSettings } from '#platform/config';
import { createParallax } from '#sdk';
import { callCli } from '../support/call-cli.js';
import { useOpenIdProvider } from '../support/openid.js';
import { codeIn, invite, signedInPerson } from '../support/people.js';
import { scratchFolder } from '../support/storage.js';
import { labelAdded, useWorld } from '../support/world.js';
import { gateStep, Workflows } from '../workflows/workflow-driver.js';

const APART = 'https://dashboard.example.com';
const provider = await useOpenIdProvider();
const world = useWorld({ idleAgents: 3, env: { ...provider.env, PARALLAX_ALLOWED_ORIGINS: APART } });

const clientOf = (apiKey = undefined) => createParallax({ baseUrl: world.product.url, apiKey });
const follow = ({ url }) => clientOf().signIn({ body: { code: codeIn(url) } });
const aPerson = (role, fields = {}, admin = world.api) => signedInPerson(world.product, admin, role, fields);
const statusOf = async (options) => (await world.product.http('GET', '/v1/me', options)).status;
const refusal = (call, shape) => expect(call).rejects.toMatchObject(shape);
const byId = ({ id }) => ({ path: { id } });

async function anOrganization() {
  const { userKey, runnerKey } = await world.api.createOrganization({ body: { name: 'Own' } });
  return { api: clientOf(userKey.key), userKey, runnerKey };
}

describe('an invitation', () => {
  it('works once, however many try at once, and a new one replaces it', async () => {
    const first = await invite(world.api, 'member', { email: 'Mixed@Case.example' });
    const second = await world.api.reinvitePerson(byId(first.person));
    await refusal(follow(first), { code: 'invalid_code' });
    const tries = await Promise.allSettled([follow(second), follow(second), follow(second)]);
    expect(tries.map(({ reason }) => reason?.code).sort()).toEqual(['invalid_code', 'invalid_code', undefined]);
    expect(await clientOf(tries.find(({ value }) => value).value.key).getMe()).toMatchObject({
      role: 'member',
      person: { email: 'mixed@case.example', signedInAt: expect.any(String) },
    });
  });

  it("outlasts its maker's session, but not their being an admin, nor its person", async () => {
    await aPerson('admin');
    const admin = await aPerson('admin');
    const [kept, lapsed, orphaned] = await Promise.all([1, 2, 3].map(() => invite(admin.api, 'admin')));
    await admin.api.signOut();
    await follow(kept);
    await world.api.removePerson(byId(orphaned.person));
    await refusal(follow(orphaned), { code: 'invalid_code' });
    await world.api.editPerson({ ...byId(admin), body: { role: 'member' } });
    await refusal(follow(lapsed), { code: 'invalid_code' });
  });

  it("refuses another person's name, address or account, and a name that could mislead", async () => {
    const accounts = [{ provider: 'github', id: 'Taken' }];
    const { person } = await invite(world.api, 'viewer', { accounts });
    for (const [path, value] of [
      ['name', person.name.toUpperCase()],
      ['name', ' '],
      ['name', 'Mara\u202e'],
      ['name', `Mara (${person.id})`],
      ['email', person.email.toUpperCase()],
      ['email', 'mara'],
      ['accounts', [{ provider: 'github', id: 'taken' }]],
    ]) {
      await refusal(invite(world.api, 'member', { [path]: value }), { status: 400, details: [{ path }] });
    }
    await world.api.editPerson({ ...byId(person), query: { version: 1 }, body: { name: 'Edited' } });
    await refusal(world.api.editPerson({ ...byId(person), query: { version: 1 }, body: {} }), {
      code: 'person_changed',
    });
  });
});

describe('sessions and keys', () => {
  it('keeps half of a session in an HttpOnly cookie, and sets it again for a repeated call', async () => {
    const body = { code: codeIn((await invite(world.api, 'admin')).url) };
    const send = () =>
      world.product.http('POST', '/v1/sign-in/browser', { key: null, body, headers: { 'idempotency-key': 'again' } });
    const [first, second] = [await send(), await send()];
    const cookie = first.headers.get('set-cookie').split(';')[0];
    expect(second.headers.get('set-cookie')).toMatch(new RegExp(`^${cookie};.*HttpOnly; SameSite=Strict`));
    expect(second.body).toEqual(first.body);
    expect(JSON.stringify(first.body)).not.toContain(cookie.split('=')[1]);
    const key = first.body.token;
    expect(await statusOf({ key, headers: { cookie } })).toBe(200);
    expect(await statusOf({ key, headers: { cookie, origin: 'https://elsewhere.example' } })).toBe(403);
  });

  it("shows a person their own sessions, and lets only an admin end another's", async () => {
    const [viewer, member] = [await aPerson('viewer'), await aPerson('member')];
    const phone = await follow(await viewer.api.createSignInLink());
    expect((await viewer.api.listSessions()).sessions).toMatchObject([
      { id: phone.id, isCurrent: false },
      { id: viewer.sessionId, isCurrent: true },
    ]);
    await refusal(member.api.listSessions({ query: { all: true } }), { code: 'role_too_low' });
    await refusal(member.api.endSession(byId(phone)), { code: 'role_too_low' });
    await refusal(member.api.revokeKey(byId(phone)), { code: 'role_too_low' });
    await viewer.api.endSession(byId(phone));
    await world.api.endSession({ path: { id: member.sessionId } });
    expect(await Promise.all([phone, member, viewer].map(({ key }) => statusOf({ key })))).toEqual([401, 401, 200]);
  });

  it("gives a person's own key their present role, and the organization's keys only to an admin", async () => {
    const member = await aPerson('member');
    for (const body of [{ scope: 'runner' }, { scope: 'user', owner: 'organization' }])
      await refusal(member.api.createKey({ body }), { code: 'role_too_low' });
    await refusal(member.api.revokeKey(byId(await world.api.createKey({ body: { scope: 'runner' } }))), {
      status: 403,
    });
    const own = clientOf((await member.api.createKey({ body: { scope: 'user' } })).key);
    expect((await own.createCard({ body: { title: 'Mine' } })).card.author).toBe(`${member.name} (${member.id})`);
    await world.api.editPerson({ ...byId(member), body: { role: 'viewer' } });
    await refusal(own.createCard({ body: { title: 'No' } }), { message: 'This needs a member, and you are a viewer.' });
  });

  it("lets a terminal's code work only with that terminal's secret, and the terminal outlast the browser", async () => {
    const member = await aPerson('member');
    const verifier = 'v'.repeat(43);
    const challenge = createHash('sha256').update(verifier).digest('base64url');
    const { code } = await member.api.createTerminalCode({ body: { challenge } });
    for (const body of [{ code }, { code, verifier: 'w'.repeat(43) }])
      await refusal(clientOf().signIn({ body }), { code: 'invalid_code' });
    const terminal = clientOf((await clientOf().signIn({ body: { code, verifier, client: 'laptop' } })).key);
    await member.api.signOut();
    expect((await terminal.listSessions()).sessions).toMatchObject([{ kind: 'terminal', client: 'laptop' }]);
    const inRun = await callCli(['login'], { PARALLAX_RUN_ID: 'pxr_1', PARALLAX_DATA_DIR: scratchFolder() });
    expect(inRun).toMatchObject({ code: 1, stderr: expect.stringContaining('refused inside a run') });
  });

  it('keeps the last admin key and the last admin, unless forced', async () => {
    const { api, userKey } = await anOrganization();
    await invite(api, 'admin');
    await follow(await api.createSignInLink());
    await refusal(api.revokeKey(byId(userKey)), { code: 'last_admin' });
    const admins = [await aPerson('admin', {}, api), await aPerson('admin', {}, api)];
    await api.revokeKey(byId(userKey));

    const both = await Promise.allSettled(admins.map((admin) => admin.api.removePerson(byId(admin))));
    expect(both.map(({ reason }) => reason?.code).sort()).toEqual(['last_admin', undefined]);
    const last = admins[both.findIndex(({ reason }) => reason)];
    const demotion = { ...byId(last), body: { role: 'member' } };
    await refusal(last.api.editPerson(demotion), { code: 'last_admin' });
    expect((await last.api.editPerson({ ...demotion, query: { force: true } })).person.role).toBe('member');
  });

  it("leaves the organization's keys when their maker goes, and takes them along when asked", async () => {
    const { api } = await anOrganization();
    await aPerson('admin', {}, api);
    const admin = await aPerson('admin', {}, api);
    const own = await admin.api.createKey({ body: { scope: 'user', name: 'own' } });
    const shared = await admin.api.createKey({ body: { scope: 'user', name: 'shared', owner: 'organization' } });
    const viaBrowser = clientOf((await follow(await clientOf(shared.key).createSignInLink())).key);
    await viaBrowser.createKey({ body: { scope: 'runner', name: 'second hand' } });
    const working = async () =>
      (await api.listKeys()).keys.flatMap(({ name, madeBy, revokedAt }) =>
        madeBy && !revokedAt ? [[name, madeBy]] : [],
      );

    await api.removePerson(byId(admin));
    expect(await statusOf({ key: own.key })).toBe(401);
    expect(await working()).toEqual([
      ['shared', admin.name],
      ['second hand', 'shared'],
    ]);
    await api.revokeKey({ ...byId(shared), query: { withKeys: true } });
    expect(await working()).toEqual([]);
  });

  it('is managed from the CLI, which says what a removal leaves', async () => {
    const cli = (...args) => world.product.cli(...args);
    const flags = ['--name', 'Ines', '--role', 'admin', '--account', 'github:git.example.com/ines'];
    const { stdout: url } = await cli('people', 'invite', 'ines@acme.example', ...flags);
    const ines = clientOf((await follow({ url: url.trim() })).key);
    const runner = await ines.createKey({ body: { scope: 'runner', name: 'Build box' } });
    await ines.pause({ body: { all: true, reason: 'Lunch' } });
    await ines.resume({ body: { all: true } });
    expect((await cli('people')).stdout).toMatch(/Ines +ines@acme.example +admin +github:git.example.com\/ines/);
    expect((await cli('sessions', '--all')).stdout).toMatch(/Ines +browser/);
    expect((await cli('audit', '--person', 'ines')).stdout).toMatch(
      /Ines .*Paused everything[^]*Ines .*Made the key “Build box”[^]*Signed in as “Ines”/,
    );
    expect((await cli('people', 'edit', 'Ines', '--no-account')).code).toBe(0);
    const removal = await cli('people', 'remove', 'ines@acme.example', '--force');
    expect(removal.stderr).toMatch(
      new RegExp(`That leaves 1 key.*\n.*keys revoke ${runner.id} --with-keys +# Build box`),
    );
    expect((await cli('people', 'link', 'Ines')).stderr).toContain('Nobody here');
  });
});

describe('a gate', () => {
  const answer = ({ api }, gate) => api.approveGate(byId(gate));
  const turnedAway = (who, gate, words) =>
    refusal(answer(who, gate), { status: 403, code: 'not_an_approver', message: expect.stringContaining(words) });
  const excluding = { ...gateStep('ship'), excludeRequester: true };

  it('takes an answer only from its approvers', async () => {
    const [named, other] = [await aPerson('member'), await aPerson('admin')];
    const flows = new Workflows(world.api);
    const steps = [{ ...gateStep('ship'), approvers: [named.email.toUpperCase(), 'later@acme.example'] }];
    const { warnings } = await world.api.checkWorkflow({ body: { name: 'Named', steps } });
    expect(warnings).toMatchObject([{ path: 'steps[0].approvers[1]' }]);
    const gate = await flows.gate(await flows.run({ steps }));
    for (const who of [other, world]) await turnedAway(who, gate, `Only ${named.name} or later@acme.example`);
    await refusal(other.api.rejectGate(byId(gate)), { code: 'not_an_approver' });
    expect((await answer(named, gate)).gate.by).toBe(`${named.name} (${named.id})`);
    expect(JSON.parse((await world.product.cli('log', 'verify', '--json')).stdout).ok).toBe(true);
  });

  it('excludes whoever started the work or ran it again, by any of their keys, and shared keys', async () => {
    const [asker, retrier, other] = [await aPerson('member'), await aPerson('member'), await aPerson('member')];
    const flows = new Workflows(world.api);
    const first = await new Workflows(asker.api).start(await flows.save({ steps: [excluding] }));
    const ownKey = { api: clientOf((await asker.api.createKey({ body: { scope: 'user' } })).key) };
    for (const who of [asker, ownKey]) await turnedAway(who, await flows.gate(first), 'You asked for this work');
    await turnedAway(world, await flows.gate(first), 'not a shared key');

    await world.api.cancelWorkflowRun({ path: { id: first } });
    const gate = await flows.gate((await retrier.api.retryWorkflowRun({ path: { id: first } })).workflowRun.id);
    for (const who of [asker, retrier]) await turnedAway(who, gate, 'You asked for this work');
    await answer(other, gate);
  });

  it('excludes whoever opened the issue or labelled it, by their tracker account', async () => {
    const stage = await world.stage();
    const flows = new Workflows(world.api);
    const workflowId = await flows.save({ steps: [excluding] });
    await stage.route({ match: labelAdded('go'), target: { workflowId } });
    const withLogin = (id) => aPerson('member', { accounts: [{ provider: 'github', id }] });
    for (const login of ['opener', 'labeller']) world.github.addUser(login, { role: 'write' });
    const issue = stage.repo.openIssue({ title: 'Ship it', by: 'opener' });
    await stage.settle();
    issue.addLabel('go', 'labeller');
    const [run] = await flows.runsLike(workflowId, [{ status: 'waiting' }]);
    const gate = await flows.gate(run.id);

    const [opener, unknown] = [await withLogin('Opener'), await aPerson('member')];
    await turnedAway(opener, gate, 'You asked for this work');
    await turnedAway(unknown, gate, 'labeller asked for this work');
    await turnedAway(await withLogin('labeller'), gate, 'You asked for this work');
    expect((await answer(unknown, gate)).gate.status).toBe('approved');
  });
});

describe('OpenID Connect', () => {
  /** Goes to the provider and back as a browser does, and returns where Parallax then sends it. */
  async function comeBackAs(email, { query = '', atProvider = {}, atCallback = {}, keepsCookie = true } = {}) {
    const go = (url, options = {}) => fetch(url, { redirect: 'manual', ...options });
    const started = await go((await clientOf().getSignInOptions()).oidcUrl + query);
    const asked = Object.fromEntries(new URL(started.headers.get('location')).searchParams);
    expect(asked).toMatchObject({
      code_challenge_method: 'S256',
      state: expect.any(String),
      nonce: expect.any(String),
    });
    const body = new URLSearchParams({ ...asked, email, ...atProvider });
    const chosen = await go(`${provider.url}/o/oauth2/v2/auth/callback`, { method: 'POST', body });
    const callback = new URL(chosen.headers.get('location'));
    for (const [name, value] of Object.entries(atCallback)) callback.searchParams.set(name, value);
    const headers = keepsCookie ? { cookie: started.headers.get('set-cookie').split(';')[0] } : {};
    return (await go(callback, { headers })).headers.get('location');
  }
  const personOf = async (url) => (await clientOf((await follow({ url })).key).getMe()).person;
  const failureOf = async (...args) => (await comeBackAs(...args)).split('#failure=')[1];

  it('lets in whoever is invited, with their role, and only from the account that came first', async () => {
    const email = 'invited@elsewhere.example';
    await invite((await anOrganization()).api, 'admin', { email });
    expect(await failureOf(email)).toBe('not_invited');
    const { person } = await invite(world.api, 'member', { email });
    expect(await personOf(await comeBackAs(email))).toMatchObject({ id: person.id, name: person.name, role: 'member' });
    await world.product.sql`UPDATE people SET oidc_subject = 'an earlier holder' WHERE id = ${person.id}`;
    expect(await failureOf(email)).toBe('other_account');
  });

  it('lets a named domain in as viewers, but no unverified address and nobody who was removed', async () => {
    const nadia = await personOf(await comeBackAs('Nadia@Staff.example'));
    expect(nadia).toMatchObject({ name: 'Nadia Haddad', email: 'nadia@staff.example', role: 'viewer' });
    expect(await personOf(await comeBackAs('twin@staff.example'))).toMatchObject({ name: 'twin@staff.example' });
    expect(await failureOf('unverified@staff.example')).toBe('unverified');
    expect(await failureOf('stranger@notstaff.example')).toBe('not_invited');
    await world.api.removePerson(byId(nadia));
    expect(await failureOf('Nadia@Staff.example')).toBe('not_invited');
  });

  it("refuses an answer with another state, nonce or PKCE challenge, or without the browser's cookie", async () => {
    const email = 'twin@staff.example';
    expect(await failureOf(email, { atCallback: { state: 'other' } })).toBe('provider');
    expect(await failureOf(email, { atProvider: { nonce: 'other' } })).toBe('provider');
    expect(await failureOf(email, { atProvider: { code_challenge: 'other' } })).toBe('provider');
    expect(await failureOf(email, { keepsCookie: false })).toBe('interrupted');
    expect(world.product.log).not.toContain(provider.env.PARALLAX_OIDC_CLIENT_SECRET);
  });

  it('returns to a dashboard that is hosted apart, and to no other origin', async () => {
    const originFor = async (dashboard) =>
      new URL(await comeBackAs('twin@staff.example', { query: `?dashboard=${dashboard}` })).origin;
    expect([await originFor(APART), await originFor('https://elsewhere.example')]).toEqual([APART, world.product.url]);
  });

  it('refuses settings that are incomplete, or that would send the secret unencrypted', () => {
    expect(() => readSettings({ PARALLAX_OIDC_DOMAINS: 'acme.example' })).toThrow('needs PARALLAX_OIDC_ISSUER');
    expect(() => readSettings({ ...provider.env, PARALLAX_OIDC_ISSUER: 'http://localhost.example' })).toThrow('https');
    expect(() => readSettings({ ...provider.env, PARALLAX_OIDC_DOMAINS: '*' })).toThrow('whole domains');
  });
});
