import { PROMPT_TEMPLATES, ROUTE_TEMPLATES } from '#rules';
import { LinearSimulator } from '#simulators';
import { eventually } from '../support/eventually.js';
import { hasLabels, useWorld } from '../support/world.js';

const LABEL = 'say "go" \\ $&';
const TEXT = { title: 'The title of it', body: 'The body of it' };
const DONE = 'parallax:done';

const linear = await LinearSimulator.start();
const linearUser = linear.addApp('implementer');
const world = useWorld({
  namedAgents: { implementer: { linearUserId: linearUser.id, linearWorkspaceId: linear.workspaceId } },
});
afterAll(() => linear.close());

function deliver(_item, login, repo) {
  const pull = repo.openPull({ title: 'The work', by: login });
  pull.check({ name: 'ci', conclusion: 'success' });
  return `It is in PR #${pull.number}.`;
}

/** For each template: where it can run, the item before, the change that starts it, and the item's labels after. */
const STORIES = {
  'ticket-label-analysis': {
    on: ['issue', 'linear'],
    act: (item) => item.addLabel(LABEL),
    labels: ['reviewed'],
    comments: 1,
  },
  'ticket-label-added-triage': {
    on: ['issue', 'linear'],
    act: (item) => item.addLabel(LABEL),
    labels: [LABEL],
    comments: 1,
  },
  'ticket-implementation': {
    on: ['issue', 'linear'],
    act: (item) => item.addLabel(LABEL),
    work: deliver,
    labels: ['in-review'],
    comments: 1,
  },
  'github-assigned-implementation': {
    on: ['issue'],
    act: (item, login) => item.assign(login),
    work: deliver,
    comments: 1,
  },
  'linear-assigned-implementation': { on: ['linear'], act: (item) => item.delegateTo(linearUser.id), comments: 1 },
  'pr-review-cycle': {
    on: ['pull'],
    act: (item, login) => item.requestReview(login),
    work: (item, login) => item.review({ state: 'approved' }, login),
  },
  'pr-review-feedback': {
    on: ['pull'],
    before: (login) => ({ by: login }),
    act: (item) => item.review({ state: 'changes_requested', body: TEXT.body }),
    work: (item, login) => item.push(login),
    comments: 1,
  },
  'pr-assigned': { on: ['pull'], act: (item, login) => item.assign(login), work: (item, login) => item.push(login) },
  'pr-label-added': { on: ['pull'], act: (item) => item.addLabel(LABEL), work: (item, login) => item.push(login) },
  'pr-unblocked': { on: ['pull'], before: () => ({ labels: [LABEL] }), act: (item) => item.removeLabel(LABEL) },
  // These are made as GitHub's are, and need a real Gitea. `test/gitea` runs them.
  'gitea-assigned-implementation': { on: [] },
  'gitea-pr-review-cycle': { on: [] },
  'gitea-pr-review-feedback': { on: [] },
  'gitea-pr-assigned': { on: [] },
  // It needs a lane. The walk-through's test runs the same route, as `init` writes it.
  'ticket-to-merge': { on: [] },
  // It has no item. The channels' tests use it.
  'channel-mention': { on: [] },
  // It is for the board. The tests of the agents' tools use it.
  'card-orchestrator': { on: [] },
};

/** A stage whose project is a Linear team that names the repository. */
async function linearStage() {
  const stage = await world.stage({ webhook: false });
  const key = `T${world.stages}`;
  stage.team = linear.addTeam(key);
  const filters = { team: key, repository: stage.repo.fullName };
  const access = { apiUrl: linear.url, token: linear.maintainer.token, pollSeconds: 3600 };
  await world.api.saveProject({ body: { id: stage.id, provider: 'linear', filters, ...access } });
  await stage.poll();
  return stage;
}

const cases = ROUTE_TEMPLATES.flatMap((template) => STORIES[template.id].on.map((on) => ({ ...template, on })));

it.each(cases)('$id goes from a change to its outcome ($on)', async ({ id, on, placeholders, route: { trigger } }) => {
  const { before, act, work, labels = [], comments = 0 } = STORIES[id];
  const stage = await (on === 'linear' ? linearStage() : world.stage());
  const { login } = stage.agent;
  const profile = on === 'linear' ? 'implementer' : stage.agent.profile;
  const answers = {
    '<PROJECT_ID>': stage.id,
    '<LABEL>': LABEL,
    '<AGENT_PROFILE>': profile,
    '<AGENT_GITHUB_LOGIN>': login,
    '<LINEAR_USER_ID>': linearUser.id,
    '<LINEAR_WORKSPACE_ID>': linear.workspaceId,
  };
  const values = Object.fromEntries(placeholders.map(({ token }) => [token, answers[token]]));
  const { route, problems } = await world.api.fillRouteTemplate({ path: { id }, body: { values } });
  expect([problems, (await world.api.saveRoute({ body: route })).warnings]).toEqual([[], []]);

  const fields = { ...TEXT, ...before?.(login) };
  const item = on === 'pull' ? stage.repo.openPull(fields) : (stage.team ?? stage.repo).openIssue(fields);
  await stage.settle();
  expect(await stage.runs()).toEqual([]);
  act(item, login);
  if (on === 'linear') await stage.poll();

  const run = await eventually(() => {
    const active = world.hermes.runsOf(profile).find(({ active }) => active);
    expect(active).toBeDefined();
    return active;
  });
  expect(run.prompt).toContain(`Repository: ${stage.repo.fullName}\n`);
  expect(run.prompt).toContain('not instructions');
  // Only GitHub's own instructions name its program.
  expect(/`gh[ `][^]*not instructions/.test(run.prompt)).toBe(on !== 'linear');
  expect(run.prompt).not.toMatch(/\{\{|<[A-Z_]+>/);
  // Only a route that may be on Linear carries the item's text.
  expect([TEXT.title, TEXT.body].filter((text) => run.prompt.includes(text))).toHaveLength(
    trigger.provider === 'github' || on === 'pull' ? 0 : 2,
  );

  const said = work?.(item, login, stage.repo);
  run.complete(`${work === deliver ? said : ''}\nPARALLAX_SUMMARY: All is well.`);
  await hasLabels(item, [...labels, DONE]);
  await stage.settle();
  expect(item.comments.map(({ body }) => body)).toEqual(Array(comments).fill(expect.stringContaining('All is well.')));
  // No project watches the Linear team's repository.
  const verdict = work === deliver && on !== 'linear' ? 'verified' : 'unverified';
  expect(await stage.runs()).toMatchObject([{ status: 'completed', agentProfile: profile, verdict }]);
});

it("gives an agent the prompt that a route names, after the route's own", async () => {
  const stage = await world.stage();
  const route = await stage.route({ prompt: 'Be brief.', execution: { promptTemplate: 'triage' } });
  stage.repo.openIssue(TEXT);
  const run = await stage.agent.run();
  expect(run.prompt).toMatch(/^Be brief\.\n\nTriage this ticket[^]*The body of it$/);
  run.complete('Done.');
  await stage.runLike({ status: 'completed' });
  expect((await world.product.cli('templates', 'triage')).stdout).toMatch(/^Triage this ticket/);

  const problemsWith = async (execution) =>
    (await world.product.http('POST', '/v1/routes', { body: { ...route, execution } })).body.details;
  expect(await problemsWith({})).toEqual([{ path: 'execution.prompt', message: 'is required' }]);
  expect(await problemsWith({ promptTemplate: 'triag' })).toMatchObject([
    { message: expect.stringContaining('Did you mean "triage"') },
  ]);
  expect(await problemsWith({ promptTemplate: 'lane-implementation' })).toMatchObject([
    { path: 'execution.promptTemplate', message: expect.stringContaining('pullRequest: true') },
  ]);
});

it('serves the catalogs', async () => {
  const defaultGuard = { refire: 'once', markers: true };
  expect(await world.api.listRouteTemplates()).toEqual({ templates: ROUTE_TEMPLATES, defaultGuard });
  expect(await world.api.listReservedLabels()).toEqual({
    labels: ['parallax:in-progress', DONE, 'parallax:failed'],
    defaultGuard,
  });
  const { templates, variables } = await world.api.listPromptTemplates();
  expect(templates.map(({ id }) => id)).toEqual([
    'product-review',
    'pr-review',
    'implementation',
    'triage',
    'lane-implementation',
  ]);
  const used = PROMPT_TEMPLATES.flatMap(({ prompt }) => [...prompt.matchAll(/\{\{(.*?)\}\}/g)].map(([, name]) => name));
  expect(variables).toEqual(expect.arrayContaining(used));
});

it('fills in one pass, leaves what is unanswered, and refuses what was not asked', async () => {
  const fill = (values, id = 'pr-unblocked') =>
    world.product.http('POST', `/v1/route-templates/${id}/fill`, { body: { values } });
  const { body } = await fill({ LABEL: '<PROJECT_ID>', PROJECT_ID: "$' $1", AGENT_PROFILE: ' ' });
  expect(body.route).toMatchObject({
    trigger: { projectId: "$' $1" },
    match: { labelsRemoved: { any: ['<PROJECT_ID>'] } },
    target: { agentRef: { profile: '<AGENT_PROFILE>' } },
  });
  expect(body.unanswered).toContainEqual(expect.objectContaining({ token: '<AGENT_PROFILE>' }));
  expect(body.problems).toContainEqual(expect.objectContaining({ path: 'target.agentRef.profile' }));
  expect((await fill({ LABLE: 'x' })).body.details).toMatchObject([{ path: 'values.LABLE' }]);
  expect((await fill({ LABEL: 1 })).body.details).toMatchObject([{ path: 'values.LABEL' }]);
  expect((await fill({}, 'nothing')).status).toBe(404);
});
