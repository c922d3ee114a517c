import { Matcher, parseRoute, RouteSet, toChanges, toItem } from '../index.js';

function matcherOf(id, { type = 'ticket', agentRef = { profile: 'product' }, ...match }) {
  const trigger = { type, provider: 'github', projectId: 'shop' };
  const { value } = parseRoute({ name: id, trigger, match, target: { agentRef }, execution: { prompt: 'Go' } });
  return new Matcher({ ...value, id });
}

function matchInputOf({ type = 'ticket', changes = {}, body = undefined, ...item }) {
  return {
    type,
    item: toItem({ projectId: 'shop', provider: 'github', state: 'open', title: 'Crash', ...item }),
    changes: changes && toChanges(changes),
    occurrences: body && [{ type, body, label: '', trusted: true }],
  };
}

const ids = (matchers) => matchers.map(({ route }) => route.id);

const routes = new RouteSet(
  Object.entries({
    added: { labelsAdded: { any: ['Bug', 'crash'] } },
    pattern: { titleMatches: '^Crash' },
    all: { labels: { all: ['bug', 'urgent'] } },
    none: { labels: { none: ['urgent'] } },
    login: { agentRef: { githubLogin: 'Bot' } },
    mention: { type: 'comment', agentRef: { githubLogin: 'Bot' } },
  }).map(([id, fields]) => matcherOf(id, fields)),
);

it.each([
  { matchInput: {}, candidates: ['pattern', 'none'] },
  { matchInput: { changes: { labelsAdded: [' BUG', 'Crash'] } }, candidates: ['added', 'pattern', 'none'] },
  { matchInput: { labels: ['Urgent', 'bug'], changes: null }, candidates: ['pattern', 'all', 'none'] },
  { matchInput: { assignees: ['bOT'] }, candidates: ['pattern', 'none', 'login'] },
  { matchInput: { type: 'comment', body: 'Over to @bot' }, candidates: ['mention'] },
])('brings up $candidates, once each and in order', ({ matchInput, candidates }) => {
  expect(ids(routes.couldMatch(matchInputOf(matchInput)))).toEqual(candidates);
});

it('files a route under what few others ask for', () => {
  const many = Array.from({ length: 100 }, (_, n) =>
    matcherOf(`r${n}`, { labelsAdded: { any: ['go'] }, labels: { all: ['bug', `team-${n}`] } }),
  );
  const matchInput = matchInputOf({ labels: ['go', 'bug', 'team-7'], changes: { labelsAdded: ['go'] } });
  expect(ids(new RouteSet(many).couldMatch(matchInput))).toEqual(['r7']);
});
