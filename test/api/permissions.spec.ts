import { RunKeys } from '#platform/access';
import { browserOf, codeIn, invite, signedInPerson } from '../support/people.js';
import { useWorld } from '../support/world.js';
import { PERMISSIONS } from './permissions.js';

const world = useWorld({ idleAgents: 1 });

const OPERATOR_ADMINS = ['admin', "admin's own key", "organization's key"];
const ADMINS = [...OPERATOR_ADMINS, "another organization's key"];
const MEMBERS = [...ADMINS, 'member', "member's cookie"];
const PEOPLE = [...MEMBERS, 'viewer'];
const READERS = [...PEOPLE, 'read-only key', "admin's read-only key", "read-only key's cookie"];
const MACHINES = ['runner key', "agent's key", "run's key"];
const NOBODY = ['no key', 'revoked key', 'removed admin', 'cookie without its token', 'token without its cookie'];

const ADMITTED = {
  anyone: [...READERS, ...MACHINES, ...NOBODY],
  reader: READERS,
  self: PEOPLE,
  member: MEMBERS,
  admin: ADMINS,
  'operator reader': READERS.filter((caller) => caller !== "another organization's key"),
  'operator admin': OPERATOR_ADMINS,
  runner: ['runner key'],
  agent: ["agent's key", "run's key"],
};

const REFUSALS = ['invalid_key', 'wrong_scope', 'role_too_low'];

async function operations() {
  const { paths } = (await world.product.http('GET', '/docs-json')).body;
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { operationId }]) => ({ method: method.toUpperCase(), path, operationId })),
  );
}

async function callers() {
  const { api, product } = world;
  const keyOf = async (body, maker = api) => ({ key: (await maker.createKey({ body })).key });
  const [viewer, member, admin, removed] = await Promise.all(
    ['viewer', 'member', 'admin', 'admin'].map((role) => signedInPerson(product, api, role)),
  );
  await api.removePerson({ path: { id: removed.id } });
  const revoked = await api.createKey({ body: { scope: 'user' } });
  await api.revokeKey({ path: { id: revoked.id } });
  const readOnly = await keyOf({ scope: 'user', readOnly: true });
  const browser = await browserOf(product, { code: codeIn((await invite(api, 'member')).url) });
  const { agent } = await world.stage();
  await api.createRun({ body: { agentProfile: agent.profile, prompt: 'Wait' } });
  await agent.run();
  const [run] = (await api.listRuns()).runs;
  return {
    viewer: { key: viewer.key },
    member: { key: member.key },
    admin: { key: admin.key },
    "member's cookie": browser,
    "admin's own key": await keyOf({ scope: 'user' }, admin.api),
    "admin's read-only key": await keyOf({ scope: 'user', readOnly: true }, admin.api),
    "organization's key": await keyOf({ scope: 'user' }),
    "another organization's key": { key: (await api.createOrganization({ body: { name: 'Other' } })).userKey.key },
    'read-only key': readOnly,
    "read-only key's cookie": await browserOf(product, readOnly),
    'runner key': await keyOf({ scope: 'runner' }),
    "agent's key": await keyOf({ scope: 'agent', agentProfile: 'absent' }),
    "run's key": { key: product.get(RunKeys).of(run.id) },
    'no key': { key: null },
    'revoked key': { key: revoked.key },
    'removed admin': { key: removed.key },
    'cookie without its token': { key: null, headers: browser.headers },
    'token without its cookie': { key: browser.key },
  };
}

function adviceFor({ method, path, operationId }) {
  const level = /^\/v1\/(runner|agent)\//.exec(path)?.[1] ?? (method === 'GET' ? 'reader' : 'admin');
  const otherwise = ` If it acts on work, write 'member' and give the endpoint @Requires('member').`;
  return `For ${method} ${path}, add this line to test/api/permissions.ts:  ${operationId}: '${level}',${level === 'admin' ? otherwise : ''}`;
}

it('lists every operation of the OpenAPI document, and no other', async () => {
  const all = await operations();
  const advice = all.filter(({ operationId }) => !(operationId in PERMISSIONS)).map(adviceFor);
  expect(advice, advice.join('\n')).toEqual([]);
  expect(Object.keys(PERMISSIONS).sort()).toEqual(all.map(({ operationId }) => operationId).sort());
});

it('admits to each operation exactly the roles and keys that the table gives', async () => {
  const everyone = Object.entries(await callers());
  expect(everyone.map(([name]) => name).sort()).toEqual(ADMITTED.anyone.toSorted());
  const listed = (await operations()).filter(({ operationId }) => operationId in PERMISSIONS);
  // Signing out ends the sessions, so it comes last.
  listed.sort((a, b) => Number(a.operationId === 'signOut') - Number(b.operationId === 'signOut'));

  for (const { method, path, operationId } of listed) {
    // Access is decided before the body and the ids are looked at, so these calls need not make sense.
    const body = method === 'GET' ? undefined : { notAField: true };
    const answers = await Promise.all(
      everyone.map(([, { key, headers }]) =>
        world.product.http(method, path.replace(/\{\w+\}/g, 'absent'), { key, headers, body }),
      ),
    );
    const admitted = everyone.filter((_, index) => !REFUSALS.includes(answers[index].body?.code)).map(([name]) => name);
    const level = PERMISSIONS[operationId];
    expect.soft(admitted.sort(), `${operationId} is listed as '${level}'`).toEqual(ADMITTED[level].toSorted());
  }
});
