import { createParallax, followStream } from '#sdk';
import { SlackSimulator } from '#simulators';
import { eventually } from '../support/eventually.js';
import { aRoute, COMMENT, labelled, useWorld } from '../support/world.js';
import { Workflows } from '../workflows/workflow-driver.js';

const slack = await SlackSimulator.start();
afterAll(() => slack.close());
const world = useWorld({ idleAgents: 4, env: { SLACK_WEBHOOK_HOST: slack.url } });
const STORE_NOTHING = [
  'testRoute',
  'previewRoute',
  'fillRouteTemplate',
  'backtest',
  'checkWorkflow',
  'signOut',
  'reportCommand',
];
const WORKFLOW = { id: 'mine', name: 'Theirs', steps: [{ name: 'ok', type: 'gate', message: '{{input}}' }] };
const RUNNER_ID = `rnr_${'0'.repeat(20)}`;

/** Every operation of the OpenAPI document, so that a new endpoint is covered without being listed here. */
async function operations() {
  const { paths } = (await world.product.http('GET', '/docs-json')).body;
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { operationId }]) => ({ method: method.toUpperCase(), path, operationId })),
  );
}

/** One of everything, in the operator's organization. */
async function furnish() {
  const stage = await world.stage();
  await stage.route({ id: 'mine', name: 'Confidential route', match: labelled('go'), outcome: COMMENT });
  await stage.route({ match: labelled('hold'), execution: { requireApproval: true } });
  world.github.faults.add({ method: 'POST', path: '/comments', status: 403 });
  stage.repo.openIssue({ title: 'Confidential failure', labels: ['go'] });
  (await stage.agent.run()).fail('Confidential error');
  stage.repo.openIssue({ title: 'Confidential work', labels: ['go'] });
  stage.repo.openIssue({ title: 'Confidential hold', labels: ['hold'] });
  void (await stage.agent.run(2)).requestApproval({ command: 'confidential' });
  await stage.runLike({ status: 'awaiting_approval' }, 2);
  await world.api.pause({ body: { routeId: 'mine', reason: 'Confidential pause' } });
  await world.api.saveWebhook({ body: { id: 'mine', url: `${world.github.url}/confidential`, events: ['item.gone'] } });
  await world.api.saveWorkflow({ body: { ...WORKFLOW, name: 'Confidential workflow' } });
  await world.api.createCard({ body: { title: 'Confidential card', labels: ['confidential'] } });
  await world.api.sendMessage({ path: { name: 'mine' }, body: { body: 'Confidential message' } });
  await stage.settle();
  // A sweep raises it, which later would pass for a change by the other organization.
  await world.product.sweep();
  await eventually(async () =>
    expect((await world.api.listAlerts()).alerts).toMatchObject([{ type: 'effects.failing' }]),
  );
  return stage;
}

async function everything({ api }) {
  const lists = [
    'Projects',
    'Routes',
    'Runs',
    'Queue',
    'Effects',
    'Events',
    'Agents',
    'Keys',
    'People',
    'Sessions',
    'Runners',
    'Pauses',
    'Webhooks',
    'Deliveries',
    'Workflows',
    'Gates',
    'Needs',
    'PullRequests',
    'Cards',
    'Channels',
  ];
  const dump = JSON.stringify(await Promise.all([...lists.map((name) => api[`list${name}`]()), api.getBudgets()]));
  return JSON.parse(dump, (key, value) =>
    ['lastUsedAt', 'lastSeenAt', 'lastPolledAt', 'quota', 'activeRuns'].includes(key) ? undefined : value,
  );
}

it("lets one organization neither read nor overwrite another's rows, and audits its changes, on any endpoint", async () => {
  const stage = await furnish();
  world.github.faults.add({ path: '/confidential', status: 204 });
  const { delivery } = await world.api.testWebhook({ path: { id: 'mine' } });
  const flows = new Workflows(world.api);
  const gate = await flows.gate(await flows.start('mine', 'Confidential input'));
  const { person, url } = await world.api.invitePerson({
    body: { name: 'Confidential person', email: 'mine@acme.example', role: 'admin' },
  });
  const session = await world.api.signIn({ body: { code: url.split('#code=')[1] } });
  const before = await everything(world);
  const runs = await stage.runs();
  const { key } = await world.api.getMe();
  const [{ id: requestId }] = await stage.queue();
  const secretIds = [
    ...runs.map(({ id }) => id),
    requestId,
    key.id,
    person.id,
    session.id,
    delivery.id,
    gate.id,
    gate.workflowRunId,
    runs[0].runnerId,
  ];
  const idsOf = {
    runs: runs.map(({ id }) => id),
    queue: [requestId],
    keys: [key.id],
    people: [person.id],
    sessions: [session.id],
    deliveries: [delivery.id],
    questions: runs.map(({ id }) => id),
    gates: [gate.id],
    'workflow-runs': [gate.workflowRunId],
    runners: [runs[0].runnerId],
    projects: [stage.id],
    cards: ['1'],
    prunes: [(await world.api.beginPrune({ body: { before: new Date().toISOString() } })).id],
    ...Object.fromEntries(['routes', 'webhooks', 'workflows', 'channels'].map((resource) => [resource, ['mine']])),
  };
  // A resource that is not listed gets every id there is.
  const idsFor = (path) => idsOf[/([\w-]+)\/\{/.exec(path)[1]] ?? new Set(Object.values(idsOf).flat());
  const { profile } = stage.agent;
  const { userKey, runnerKey } = await world.api.createOrganization({ body: { name: 'Other' } });

  // The other organization uses the very same names, down to the runner's id.
  const runner = { runnerId: runs[0].runnerId };
  const route = aRoute(stage.id, profile, { id: 'mine' });
  const bodies = {
    saveRoute: route,
    integrateCards: { cards: [1] },
    replaceRoute: route,
    backtest: { routes: [route] },
    previewRoute: { route, ref: runs[0].triggerRef },
    signIn: { code: 'unknown' },
    signInBrowser: { code: 'unknown' },
    createTerminalCode: { challenge: 'c'.repeat(43) },
    editPerson: { role: 'viewer' },
    testRoute: { route, item: { projectId: stage.id } },
    saveProject: {
      id: stage.id,
      provider: 'github',
      filters: { owner: 'acme', repo: stage.id },
      apiUrl: world.github.url,
    },
    fillRouteTemplate: { values: { PROJECT_ID: stage.id } },
    applyConfig: { routes: [route], projects: [], prune: true },
    createRun: { event: { type: 'manual', projectId: stage.id, ref: `acme/${stage.id}#1` } },
    runRoute: { ref: runs[0].triggerRef },
    dropRequests: { status: 'held' },
    bulkRetryRuns: { filter: {} },
    bulkRetryEffects: { filter: {} },
    createKey: { scope: 'user' },
    saveGithubToken: { token: world.github.addUser('outsider').token, apiUrl: world.github.url },
    saveLinearToken: { token: 'lin_api_unused', projectId: 'absent' },
    saveGiteaToken: { token: 'unused', projectId: 'absent' },
    createOrganization: { name: 'A third' },
    saveBudgets: { chainDepth: 1, agents: { [profile]: { runsPerDay: 0 } } },
    pause: { agentProfile: profile },
    resume: { routeId: 'mine' },
    saveWorkflow: WORKFLOW,
    replaceWorkflow: WORKFLOW,
    checkWorkflow: WORKFLOW,
    saveSlack: { webhookUrl: `${slack.url}/services/x`, enabled: false },
    saveWebhook: { id: 'mine', url: `${world.github.url}/hook`, enabled: false },
    replaceWebhook: { enabled: false },
    createCard: { title: 'Theirs' },
    editCard: { title: 'Edited' },
    moveCard: { column: 'done' },
    commentOnCard: { body: 'Theirs' },
    sendCardBack: { body: 'Theirs' },
    sendMessage: { body: 'Theirs' },
    saveReaderPlace: { reader: 'me', position: 1 },
    reportCommand: { id: 'mine', verb: 'listen', flags: [], runningMs: 1 },
    beginPrune: { before: new Date().toISOString() },
    removeRecords: { kind: 'message', keys: ['mine:1'] },
    saveBoard: { reviewLimit: 1 },
    resumePullRequest: { headSha: 'abcdef1' },
    revertPullRequest: { headSha: 'abcdef1' },
    cancelRun: { force: true },
    answerApproval: { choice: 'once' },
    answerQuestion: { answer: 'Yes' },
    replyToQuestion: { answer: 'Yes' },
    steerRun: { text: 'Stop' },
    runnerHeartbeat: { ...runner, hermesOk: false, hermesDetail: 'Down' },
    runnerInventory: { ...runner, agents: [{ profile, model: 'theirs' }] },
    runnerHello: {
      ...runner,
      name: 'twin',
      holding: [],
      agents: [{ profile, executor: 'command', concurrency: 5, enabled: true }],
    },
    runnerPoll: { ...runner, waitSeconds: 0, holding: runs.map(({ id }) => ({ runId: id, controlsSeen: 0 })) },
    runnerPollStores: { ...runner, stores: [], holding: [] },
    runnerAnswerStore: { ...runner, callId: 1, part: 1, parts: 1, data: 'AAAA' },
    createTask: { agentProfile: profile, task: 'Theirs' },
    runnerSendFile: { ...runner, fileId: '0'.repeat(32), part: 0, data: 'AAAA' },
    runnerFinishedLanes: { ...runner, keys: ['board-1'] },
    runnerReport: { ...runner, result: { status: 'completed', endedAt: new Date().toISOString() } },
  };

  const queries = {
    explain: `?ref=${encodeURIComponent(runs[0].triggerRef)}`,
    search: '?q=confidential',
    forgetRunner: '?force=true',
    // Its other entries repeat the ids that this test sends.
    listAudit: '?kind=route',
    listGithubLabels: `?repo=acme/${stage.id}`,
    listGiteaLabels: `?repo=acme/${stage.id}`,
  };

  const other = createParallax({ baseUrl: world.product.url, apiKey: userKey.key });
  const agentKey = await other.createKey({ body: { scope: 'agent', agentProfile: profile } });
  expect(await other.listNeeds()).toEqual({ needs: [], total: 0, counts: [] });
  const lastAudited = async () => (await other.listAudit({ query: { limit: 1 } })).entries[0];
  let audited = await lastAudited();

  const all = (await operations()).filter(({ path }) => path.startsWith('/v1'));
  expect(all.length).toBeGreaterThan(30);
  for (const round of ['before it has rows of its own', 'after']) {
    for (const { method, path, operationId } of all) {
      for (const id of path.includes('{') ? idsFor(path) : ['']) {
        const { key } = { runner: runnerKey, agent: agentKey }[path.split('/')[2]] ?? userKey;
        const query = queries[operationId] ?? '';
        bodies.invitePerson = { name: round, email: `${round.length}@acme.example`, role: 'viewer' };
        const body = method === 'GET' ? undefined : bodies[operationId];
        const answer = await world.product.http(method, path.replace(/\{\w+\}/, id) + query, { key, body });
        const seen = {
          round,
          operationId,
          id,
          status: answer.status,
          text: JSON.stringify(answer.body).replaceAll(id || '\0', ''),
        };
        // A 400 would mean that the call never got as far as the rows.
        expect(seen).toMatchObject({
          text: expect.not.stringMatching(new RegExp(['onfidential', 'agent-59', ...secretIds.slice(0, -1)].join('|'))),
        });
        expect([operationId, seen.status]).toEqual([
          operationId,
          [200, 201, 202, 401, 404, 409].find((status) => status === seen.status),
        ]);
        if (secretIds.includes(id) && method !== 'DELETE')
          expect([operationId, seen.status]).toEqual([operationId, 404]);

        // Each change, and nothing else, is in the audit trail.
        if (method === 'GET') continue;
        const isChange = seen.status < 300 && key === userKey.key && !STORE_NOTHING.includes(operationId);
        const expected = isChange ? { action: operationId, isNew: true } : { isNew: false };
        const latest = await lastAudited();
        expect({ operationId, ...latest, isNew: latest.id > audited.id }).toMatchObject({ operationId, ...expected });
        expect(latest.description).not.toMatch(/\/v1\/|%/);
        audited = latest;
      }
    }
  }

  expect(await everything(world)).toEqual(before);
  expect(stage.agent.runs().map(({ active }) => active)).toEqual([false, true]);
  await eventually(async () => expect((await other.listAgents()).agents).toMatchObject([{ profile, concurrency: 5 }]));
  await other.pause({ body: { all: true } });
  for await (const { event } of followStream((options) => other.streamEvents({ ...options, query: { after: 0 } }))) {
    expect(JSON.stringify({ event })).not.toContain('onfidential');
    if (event?.type === 'organization.paused') break;
  }
  await expect(other.listOrganizations()).rejects.toMatchObject({ status: 401 });
  expect((await world.product.http('GET', '/queues', { key: userKey.key })).status).toBe(401);
});

it('answers 401 on every endpoint to no key, a revoked key and a key of the wrong scope', async () => {
  const mint = (body) => world.api.createKey({ body });
  const [agent, runner, reader, revoked] = [
    await mint({ scope: 'agent', agentProfile: 'agent-0' }),
    await mint({ scope: 'runner' }),
    await mint({ scope: 'user', readOnly: true }),
    await mint({ scope: 'user' }),
  ];
  await world.api.revokeKey({ path: { id: revoked.id } });

  for (const { method, path, operationId } of (await operations()).filter(({ path }) => path.startsWith('/v1'))) {
    if (path === '/v1/sign-in' || path === '/v1/sign-in/browser') continue;
    const scope = /^\/v1\/(runner|agent)\//.exec(path)?.[1] ?? 'user';
    const onlyReads = scope === 'user' && (method === 'GET' || STORE_NOTHING.includes(operationId));
    const status = async (key) =>
      (await world.product.http(method, path.replace(/\{\w+\}/, RUNNER_ID), { key })).status;
    const keys = { user: world.product.adminKey, runner: runner.key, agent: agent.key };
    const refused = [null, revoked.key, ...Object.keys(keys).flatMap((name) => (name === scope ? [] : keys[name]))];
    expect([operationId, await Promise.all(refused.map(status))]).toEqual([operationId, [401, 401, 401, 401]]);
    expect([operationId, (await status(reader.key)) === 401]).toEqual([operationId, !onlyReads]);
  }
});

it('opens Bull Board to an operator key only, as a bearer or a Basic password', async () => {
  const get = (options) => world.product.http('GET', '/queues/api/queues', options);
  const refused = await get({ key: null });
  expect([refused.status, refused.headers.get('www-authenticate')]).toEqual([401, expect.stringMatching(/^Basic/)]);
  const basic = `Basic ${Buffer.from(`me:${world.product.adminKey}`).toString('base64')}`;
  expect((await get({ key: null, headers: { authorization: basic } })).status).toBe(200);
  expect((await get({})).body.queues.map(({ name }) => name)).toEqual([
    'poll',
    'schedule',
    'collect',
    'route',
    'agent-lock',
    'verify',
    'follow',
    'outcome',
    'notify',
    'workflow',
  ]);
});
