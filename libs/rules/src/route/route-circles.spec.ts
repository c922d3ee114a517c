import fc from 'fast-check';
import { circleWarnings } from './route-circles.js';

const route = (name, match, outcome, fields = {}) => ({
  id: name,
  name,
  enabled: true,
  trigger: { type: 'ticket', projectId: 'shop' },
  target: { agentRef: { profile: 'agent' } },
  match,
  outcome,
  ...fields,
});
const has = (...any) => ({ labels: { any } });
const adds = (...add) => ({ labels: { add } });
const removes = (...remove) => ({ labels: { remove } });
const ping = route('Ping', has('ping'), adds('pong'));
const pong = (fields) => route('Pong', has('pong'), adds('ping'), fields);
const on = (type, projectId = 'shop') => ({ trigger: { type, projectId } });

it('names the routes and what links them, once', () => {
  expect(circleWarnings([route('Other', has('ping'), adds('x')), ping, pong()])).toEqual([
    {
      path: [1, 'outcome'],
      message: expect.stringContaining('"Ping" adds the label "pong" → "Pong" adds the label "ping" → "Ping" again'),
    },
  ]);
});

it.each([
  ['labels spelt in another case', [ping, route('B', { labelsAdded: { all: [' PONG'] } }, adds('Ping'))]],
  ['a failure', [ping, route('B', has('pong'), { onFailure: adds('ping') })]],
  [
    'removals',
    [
      route('A', { labels: { none: ['a'] } }, removes('b')),
      route('B', { labelsRemoved: { any: ['b'] } }, removes('a')),
    ],
  ],
  [
    'states',
    [
      route('A', { state: { any: ['Todo'] } }, { state: 'Done' }),
      route('B', { state: { none: ['Todo'] } }, { state: 'Todo' }),
    ],
  ],
  [
    'closing and reopening',
    [route('A', {}, { state: 'closed' }), route('B', { state: { any: ['closed'] } }, { state: 'open' })],
  ],
  [
    'assignees',
    [
      route('A', { assignees: { none: ['bot'] } }, { assignee: 'bot' }),
      route('B', {}, { assignee: null }, { target: { agentRef: { githubLogin: 'bot' } } }),
    ],
  ],
  ['one label that both await and add', [route('A', has('x'), adds('x')), route('B', has('x'), adds('x'))]],
  ["a pull request's two triggers", [{ ...ping, ...on('pr_event') }, pong(on('pr_review_requested'))]],
])('finds a circle through %s', (_, routes) => expect(circleWarnings(routes)).toHaveLength(1));

it.each([
  ['a route that would start itself', [route('A', has('x'), adds('x'))]],
  ['a handover', [ping, route('B', has('pong'), removes('ping'))]],
  ['a disabled route', [ping, pong({ enabled: false })]],
  ['two projects', [ping, pong(on('ticket', 'other'))]],
  ['two kinds of item', [ping, pong(on('pr_event'))]],
  ['a trigger that no write raises', [ping, pong(on('comment'))]],
  [
    'routes that set the state they exclude',
    ['A', 'B'].map((name) => route(name, { state: { none: ['Done'] } }, { state: 'done' })),
  ],
])('finds none in %s', (_, routes) => expect(circleWarnings(routes)).toEqual([]));

it('warns about a route exactly when it can reach itself through another', () => {
  const labels = fc.subarray([...'abcdefgh'], { maxLength: 2 });
  fc.assert(
    fc.property(fc.array(fc.tuple(labels, labels), { minLength: 1, maxLength: 8 }), (pairs) => {
      const routes = pairs.map(([awaited, added], index) => route(`r${index}`, has(...awaited), adds(...added)));
      const starts = (a, b) => a !== b && a.outcome.labels.add.some((label) => b.match.labels.any.includes(label));
      const reached = new Set(routes.filter((next) => starts(routes[0], next)));
      for (const from of reached) for (const next of routes) if (starts(from, next)) reached.add(next);
      expect(circleWarnings([routes[0]], routes).length).toBe(Number(reached.has(routes[0])));
    }),
    { seed: 1, numRuns: 500 },
  );
});

it.each([
  ['one ring', (n) => route(`r${n}`, has(`l${n}`), adds(`l${(n + 1) % 10_000}`)), 1],
  ['all starting all', (n) => route(`r${n}`, has('x'), adds('x')), 1],
  ['pairs', (n) => route(`r${n}`, has(`l${n}`), adds(`l${n ^ 1}`, 'shared')), 5000],
  ['states of their own', (n) => route(`r${n}`, { state: { none: [`s${n}`] } }, { state: `s${n}` }), 1],
])('is quick and brief for 10,000 routes: %s', (_, make, count) => {
  const routes = Array.from({ length: 10_000 }, (_, index) => make(index));
  const before = process.cpuUsage();
  const warnings = circleWarnings(routes);
  expect(process.cpuUsage(before).user).toBeLessThan(5_000_000);
  expect(warnings).toHaveLength(count);
  expect(warnings[0].message.length).toBeLessThan(1000);
});
