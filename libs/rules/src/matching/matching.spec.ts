import { dryRun, editsBetween, parseRoute, toItem } from '../index.js';

const AGENT = { profile: 'product', role: 'Product lead' };

function attempt({
  type = 'ticket',
  provider = undefined,
  item = {},
  previous = null,
  prompt = 'Go',
  execution = {},
  ...fields
}) {
  const trigger = { type, provider, projectId: 'shop' };
  const parsed = parseRoute({
    name: 'R',
    trigger,
    target: { agentRef: { profile: 'product' } },
    execution: { prompt, ...execution },
    ...fields,
  });
  const subject = toItem({
    projectId: 'shop',
    provider: 'github',
    state: 'open',
    kind: type.startsWith('pr') ? 'pull_request' : 'issue',
    ...item,
  });
  return dryRun({ id: 'r', ...parsed.value }, subject, previous && toItem(previous), AGENT);
}

it("takes a change of a bead's type for an edit, but not the first sight of it", () => {
  const [untyped, epic, task] = [undefined, 'epic', 'task'].map((issueType) => toItem({ issueType }));
  expect([editsBetween(untyped, task), editsBetween(epic, task)]).toEqual([[], [{ field: 'issueType' }]]);
});

it('refuses a clause on the type where there are no beads', () => {
  const route = { name: 'R', target: { agentRef: { profile: 'a' } }, execution: { prompt: 'Go' } };
  const trigger = { type: 'ticket', provider: 'github', projectId: 'shop' };
  expect(parseRoute({ ...route, trigger, match: { issueType: { any: ['bug'] } } }).problems).toEqual([
    { path: ['match', 'issueType'], message: 'applies to beads only' },
  ]);
});

const login = { agentRef: { githubLogin: 'Bot' } };

it.each([
  { name: 'an empty match takes anything open', failed: [] },
  {
    name: 'any compares trimmed and in lower case',
    match: { labels: { any: [' BUG ', 'x'] } },
    item: { labels: ['Bug'] },
    failed: [],
  },
  {
    name: 'names compare whole',
    match: { labels: { any: ['bug*', 'bu'] } },
    item: { labels: ['bug'] },
    failed: ['match.labels'],
  },
  {
    name: 'all needs every one',
    match: { labels: { all: ['a', 'b'] } },
    item: { labels: ['a'] },
    failed: ['match.labels'],
  },
  {
    name: 'operators combine',
    match: { labels: { any: ['a'], none: ['b'] } },
    item: { labels: ['a', 'B'] },
    failed: ['match.labels'],
  },
  { name: 'an epic is not work', item: { issueType: 'epic' }, failed: ['work'] },
  {
    name: 'leaving a type out does not let epics in',
    match: { issueType: { none: ['bug'] } },
    item: { issueType: 'epic' },
    failed: ['work'],
  },
  { name: 'a route may name epics', match: { issueType: { any: ['epic'] } }, item: { issueType: 'epic' }, failed: [] },
  {
    name: 'a route may leave a type out',
    match: { issueType: { none: ['bug'] } },
    item: { issueType: 'bug' },
    failed: ['match.issueType'],
  },
  { name: 'an empty list constrains nothing', match: { labels: { any: [], all: [] }, titleMatches: '' }, failed: [] },
  {
    name: 'a missing value fails any and passes none',
    match: { assignees: { any: ['a'] }, labels: { none: ['a'] } },
    failed: ['match.assignees'],
  },
  {
    name: 'patterns are case-sensitive',
    match: { titleMatches: '^Fix' },
    item: { title: 'fix it' },
    failed: ['match.titleMatches'],
  },
  { name: 'patterns are unanchored', match: { bodyMatches: '\\d{3}' }, item: { body: 'line\nerror 500.' }, failed: [] },
  {
    name: 'a pattern that would backtrack for ever answers',
    match: { bodyMatches: '^(a+)+$' },
    item: { body: `${'a'.repeat(60_000)}!` },
    failed: ['match.bodyMatches'],
  },
  { name: 'backlog fails even an empty transition clause', match: { labelsAdded: {} }, failed: ['match.labelsAdded'] },
  {
    name: 'a change of case is no transition',
    match: { labelsAdded: { any: ['go'] } },
    item: { labels: ['GO'] },
    previous: { labels: ['go'] },
    failed: ['match.labelsAdded'],
  },
  {
    name: 'labelsRemoved sees a removal',
    match: { labelsRemoved: { any: ['wait'] } },
    previous: { labels: ['wait'] },
    failed: [],
  },
  {
    name: 'assigneesAdded sees an addition',
    match: { assigneesAdded: { all: ['a'] } },
    item: { assignees: ['a', 'b'] },
    previous: { assignees: ['b'] },
    failed: [],
  },
  { name: 'a closed item needs a state clause', item: { state: 'closed' }, failed: ['open'] },
  {
    name: 'a state clause admits a closed item',
    match: { state: { none: ['open'] } },
    item: { state: 'closed' },
    failed: [],
  },
  {
    name: 'requireRepository wants an open item with one',
    match: { state: { any: ['closed'] } },
    execution: { requireRepository: true },
    item: { state: 'closed' },
    failed: ['open', 'execution.requireRepository'],
  },
  {
    name: 'clauses do not see markers',
    match: { labels: { any: ['parallax:done'] } },
    guard: { refire: 'per-change' },
    item: { labels: ['parallax:done'] },
    failed: ['match.labels'],
  },
  { name: 'the guard sees them', item: { labels: ['Parallax:Failed'] }, failed: ['guard'] },
  {
    name: 'in-progress blocks any guard',
    guard: { refire: 'while-matched', markers: false },
    item: { labels: ['parallax:in-progress'] },
    failed: ['guard'],
  },
  { name: 'a disabled route never matches', enabled: false, failed: ['enabled'] },
  { name: 'the project compares exactly', item: { projectId: 'Shop' }, failed: ['trigger.projectId'] },
  { name: 'a stated provider must agree', provider: 'linear', failed: ['trigger.provider'] },
  { name: 'a pull request is no ticket', item: { kind: 'pull_request' }, failed: ['trigger.type'] },
  { name: 'no change fires a manual route', type: 'manual', failed: ['trigger.type'] },
  {
    name: 'draft and base apply to pull requests',
    type: 'pr_event',
    match: { isDraft: false, baseBranch: { any: ['main'] } },
    item: { isDraft: true },
    failed: ['match.baseBranch', 'match.isDraft'],
  },
  {
    name: 'a review trigger needs a reviewer',
    type: 'pr_review_requested',
    failed: ['trigger.type', 'trigger.reviewers'],
  },
  {
    name: 'a login must be involved',
    type: 'pr_event',
    target: login,
    item: { reviewers: ['other'] },
    failed: ['target.agentRef.githubLogin'],
  },
  { name: 'an assignee is involved', provider: 'github', target: login, item: { assignees: ['bot'] }, failed: [] },
])('$name', ({ name, failed, ...situation }) => {
  const { matched, verdicts } = attempt(situation);
  expect(verdicts.filter(({ passed }) => !passed).map(({ clause }) => clause)).toEqual(failed);
  expect(matched).toBe(failed.length === 0);
});

describe('the prompt', () => {
  const firstPart = (situation) => attempt(situation).prompt.split('\n\nWhen you have finished')[0];

  it('fills every variable', () => {
    const item = {
      ref: 'a/b#7',
      title: 'T',
      body: ' B\n',
      url: 'U',
      number: 7,
      repository: 'a/b',
      baseBranch: 'main',
      labels: ['x', 'y'],
      assignees: ['me'],
      reviewers: ['r', 'team'],
    };
    const names =
      `ticket.ref ticket.title ticket.body ticket.url ticket.state ticket.labels ticket.assignees project.id repo.slug
      agent.profile agent.role pr.number pr.reviewers pr.baseBranch
      changes.labelsAdded changes.labelsRemoved changes.assigneesAdded changes.reviewersAdded`.split(/\s+/);
    const prompt = names.map((name) => `{{ ${name} }}`).join('|');
    expect(firstPart({ type: 'pr_event', item, previous: { labels: ['x', 'z'], reviewers: ['r'] }, prompt })).toBe(
      'a/b#7|T|B|U|open|x, y|me|shop|a/b|product|Product lead|7|r, team|main|y|z|me|team',
    );
  });

  it('substitutes once, leaves unknown variables, and notes a blank body', () => {
    const prompt = '{{ticket.title}} {{constructor}} [{{pr.number}}] {{ticket.body}}';
    expect(firstPart({ prompt, item: { title: '{{project.id}} $1', number: 3 } })).toBe(
      '{{project.id}} $1 {{constructor}} [] (No description was given.)',
    );
  });

  it('asks for a summary unless it already does', () => {
    expect(attempt({ prompt: 'Go' }).prompt).toContain('PARALLAX_SUMMARY: ');
    expect(attempt({ prompt: 'End with PARALLAX_SUMMARY' }).prompt).toBe('End with PARALLAX_SUMMARY');
  });
});
