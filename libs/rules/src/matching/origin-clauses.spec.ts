import { circleWarnings, Matcher, parseRoute, RouteSet, toChanges, toItem, triggeringAction } from '#rules';

const draft = (match, trigger = {}, rest = {}) => ({
  name: 'A route',
  trigger: { type: 'pr_event', projectId: 'shop', ...trigger },
  match,
  target: { agentRef: { profile: 'coder' } },
  execution: { prompt: 'Go' },
  ...rest,
});
const routeOf = (...fields) => ({ id: 'it', ...parseRoute(draft(...fields)).value });
const problemsOf = (...fields) =>
  (parseRoute(draft(...fields)).problems ?? []).map(({ path, message }) => `${path.join('.')}: ${message}`);

/** It asks through the index, as routing does. */
function matches(match, fields, trigger = {}) {
  const route = routeOf(match, trigger);
  const item = { ...toItem({ kind: 'pull_request', projectId: 'shop' }), ...fields };
  const changes = toChanges({ assigneesAdded: item.assignees, reviewersAdded: item.reviewers });
  const occurrences = [{ type: 'comment', id: '1', author: 'bob', body: 'Hello @ada', url: '', label: '' }];
  const input = { type: route.trigger.type, item, changes, occurrences };
  return new RouteSet([new Matcher(route)]).couldMatch(input).some((matcher) => matcher.matches(input));
}

it.each([
  ['release/*', 'release/1.2', true],
  ['release/*', 'Release/1.2', true],
  ['release/*', 'release/1/hotfix', false],
  ['release/*', 'release', false],
  ['release/*', 'old/release/1', false],
  ['renovate/**', 'renovate/npm/left-pad', true],
  ['renovate/**', 'renovated', false],
  ['v[0-9].?', 'v1.x', true],
  ['#12-*', '#12-cart', true],
  ['c++/*', 'c++/cart', true],
  ['fix(cart)', 'fix(cart)', true],
  ['{a,b}', 'a', false],
  ['!main', 'next', false],
])('takes %s to fit the branch %s: %s', (name, branch, fits) => {
  for (const clause of ['baseBranch', 'headBranch']) {
    const holds = (operator, names) => matches({ [clause]: { [operator]: names } }, { [clause]: branch });
    expect([holds('any', ['other', name]), holds('all', [name]), holds('none', [name])]).toEqual([fits, fits, !fits]);
  }
});

it('takes every login with or without its @', () => {
  const item = { author: 'Ada', assignees: ['ada'], reviewers: ['ada'] };
  for (const clause of ['author', 'assignees', 'reviewers', 'assigneesAdded', 'reviewersAdded', 'mentions']) {
    const trigger = clause === 'mentions' ? { type: 'comment' } : {};
    const holds = (set) => matches({ [clause]: set }, item, trigger);
    const sets = [{ any: ['@ada'] }, { any: ['ada'] }, { any: ['@bob'] }, { none: ['@ada'] }];
    expect([clause, ...sets.map(holds)]).toEqual([clause, true, true, false, false]);
  }
  const named = { target: { agentRef: { githubLogin: '@bot' } }, outcome: { assignee: '@ada' } };
  expect(routeOf({}, {}, named)).toMatchObject({
    target: { agentRef: { githubLogin: 'bot' } },
    outcome: { assignee: 'ada' },
  });
});

it('judges trust by who assigned a login that has an @', () => {
  const stranger = { by: 'eve', trusted: false, order: 1 };
  const authorship = { author: { by: 'ada', trusted: true, order: 0 }, facts: { 'assignees+bot': stranger } };
  const input = { type: 'pr_event', item: toItem({ assignees: ['bot'] }), changes: null };
  expect(triggeringAction(routeOf({ assignees: { any: ['@bot'] } }), input, authorship)).toBe(stranger);
});

it('does not let `none` pass on an author or a branch that is not known', () => {
  expect(matches({ author: { none: ['bot'] } }, { author: undefined })).toBe(false);
  expect(matches({ headBranch: { none: ['renovate/**'] } }, { headBranch: undefined })).toBe(false);
  expect(matches({ headBranch: { none: ['renovate/**'] } }, { headBranch: '' })).toBe(false);
  expect(matches({ headBranch: { none: [] } }, { headBranch: '' })).toBe(true);
  expect(matches({ author: { none: ['bot'] } }, { author: '' })).toBe(true);
  expect(matches({ headBranch: { none: ['**'] } }, { kind: 'issue' }, { type: 'comment' })).toBe(true);
});

it('reads a glob in a branch clause only', () => {
  expect(matches({ author: { any: ['renovate[bot]'] } }, { author: 'renovate[bot]' })).toBe(true);
  expect(matches({ labels: { any: ['a*'] } }, { labels: ['ab'] })).toBe(false);
});

const manyProjects = Array.from({ length: 101 }, (_, index) => `p${index}`);

it.each([
  [{ headBranch: { any: ['a'] } }, { type: 'ticket' }, /^match.headBranch: applies to pull requests only/],
  [{ headBranch: { any: ['a'] } }, { type: 'comment', provider: 'linear' }, /^match.headBranch: .*has none/],
  [{ author: { any: ['a'] } }, { type: 'webhook' }, /^match.author: applies to items only/],
  [{ author: { all: ['a', 'b'] } }, {}, /^match.author.all: can never hold/],
  [{ headBranch: { none: ['{a,b}/*'] } }, {}, /^match.headBranch.none.0: takes only/],
  [{ baseBranch: { any: ['main', '*a*a*a*b'] } }, {}, /^match.baseBranch.any.1: .*at most 3 times/],
  [{}, { type: 'message', projectId: ['a', 'b'] }, /^trigger.projectId: must be one project/],
  [{}, { projectId: undefined }, /^trigger.projectId: is required/],
  [{}, { projectId: [] }, /^trigger.projectId: must not be empty/],
  [{}, { projectId: ['a', 1] }, /^trigger.projectId: must be a project's id, or a list/],
  [{}, { projectId: manyProjects }, /^trigger.projectId: .*a list of at most 100/],
])('refuses %j', (match, trigger, problem) => {
  expect(problemsOf(match, trigger)).toEqual([expect.stringMatching(problem)]);
});

it('keeps a list only for several projects', () => {
  const stored = (projectId) => routeOf({}, { projectId }).trigger.projectId;
  expect(['a', ['a'], ['a', 'a'], ['b', 'a', 'b']].map(stored)).toEqual(['a', 'a', 'a', ['b', 'a']]);
});

it('finds a circle in any project that two routes share', () => {
  const relabel = (from, to, projectId) => ({
    ...routeOf({ labels: { any: [from] } }, { projectId }, { outcome: { labels: { add: [to] } } }),
    id: from,
  });
  const circlesWith = (projectId) => circleWarnings([relabel('a', 'b', ['shop', 'api']), relabel('b', 'a', projectId)]);
  expect([circlesWith('api').length, circlesWith(['web', 'docs']).length]).toEqual([1, 0]);
});
