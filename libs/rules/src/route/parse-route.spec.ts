import fc from 'fast-check';
import { formatProblem, parseFileRoute, parseRoute } from '../index.js';
import { compilePattern } from './pattern.js';

const base = {
  name: 'R',
  trigger: { type: 'ticket', projectId: 'p' },
  target: { agentRef: { profile: 'a' } },
  execution: { prompt: 'Go' },
};
const problemsOf = (fields) => parseRoute({ ...base, ...fields }).problems?.map(formatProblem) ?? [];

it.each([
  [{ name: ' ' }, /^name: must not be blank/],
  [{ priority: 1.5 }, /^priority: must be a whole number/],
  [{ trigger: { type: 'tickets', projectId: 'p' } }, /^trigger\.type: .*Did you mean "ticket"/],
  [{ target: { agentRef: {} } }, /^target\.agentRef: needs a profile/],
  [{ target: { agentRef: { githubLogin: 'bot' } } }, /^target\.agentRef\.githubLogin: needs a pull request trigger/],
  [{ execution: { prompt: 'Go', timeoutSeconds: 0 } }, /^execution\.timeoutSeconds: must be at least 1/],
  [{ execution: { prompt: 'Go', timeout: 5 } }, /^execution\.timeout: .*Did you mean "timeoutSeconds"/],
  [{ execution: { prompt: 'Label <LABEL>' } }, /^execution\.prompt: .*<LABEL>/],
  [{ trigger: { type: 'schedule', projectId: 'p' } }, /^trigger\.everyMinutes: is required/],
  [{ trigger: { type: 'webhook', projectId: 'p' }, outcome: { state: 'closed' } }, /^outcome\.state: has no item/],
  [{ trigger: { type: 'comment', projectId: 'p' }, guard: { refire: 'while-matched' } }, /^guard\.refire: cannot/],
  [
    { trigger: { type: 'pr_review', projectId: 'p' }, match: { reviewState: { any: ['approve'] } } },
    /^match\.reviewState: knows only/,
  ],
  [
    { trigger: { type: 'pr_event', projectId: 'p' }, outcome: { onFailure: { state: 'Done' } } },
    /^outcome\.onFailure\.state: must be open/,
  ],
  [{ match: { command: '/fix' } }, /^match\.command: applies to comments/],
  [
    { target: { agentRef: { linearUserId: 'u' } } },
    /^target\.agentRef: takes linearUserId and linearWorkspaceId as a pair/,
  ],
  [{ guard: {} }, /^guard\.refire: /],
  [{ guard: { refire: 'per-change', markers: false } }, /^guard\.markers: /],
  [{ match: { isDraft: false } }, /^match\.isDraft: applies to pull requests/],
  [{ match: { labels: { any: ['a', 7] } } }, /^match\.labels\.any\[1\]: must be text/],
  [{ match: { titleMatches: '[' } }, /^match\.titleMatches: is not a usable pattern/],
  [{ match: { titleMatches: '(?i)x' } }, /^match\.titleMatches: is not a usable pattern/],
  [{ match: { titleMatches: '^(?!WIP)' } }, /^match\.titleMatches: .*linear time/],
  [{ match: { titleMatches: '(a)\\1' } }, /^match\.titleMatches: .*linear time/],
  [{ match: { bodyMatches: 'x'.repeat(1001) } }, /^match\.bodyMatches: must be at most 1,000/],
  [{ outcome: { labels: { add: ['Parallax:Done'] } } }, /^outcome\.labels\.add\[0\]: .*marker/],
  [{ outcome: { labels: { add: ['a'], remove: ['A'] } } }, /^outcome\.labels\.remove\[0\]: .*both/],
])('refuses %j', (fields, problem) => {
  expect(problemsOf(fields)).toEqual([expect.stringMatching(problem)]);
});

it('reports a conflict between fields beside a mistake in another', () => {
  expect(problemsOf({ name: 7, match: { isDraft: true }, a: 1, b: 2 })).toHaveLength(4);
});

it('does not take a type parameter, a named group or an escaped bracket for a mistake', () => {
  expect(
    problemsOf({ execution: { prompt: 'Use Promise<T>' }, match: { titleMatches: '(?<KIND>fix)\\(?=[(?!]' } }),
  ).toEqual([]);
});

it.each([
  ['ticket', undefined, { refire: 'once', markers: true }],
  ['comment', undefined, { refire: 'per-change', markers: true }],
  ['ticket', { trust: 'anyone' }, { refire: 'once', markers: true, trust: 'anyone' }],
  ['comment', { refire: 'once', trust: 'anyone' }, { refire: 'once', markers: true, trust: 'anyone' }],
])('fills the guard of a %s route from %j', (type, guard, filled) => {
  expect(parseRoute({ ...base, trigger: { type, projectId: 'p' }, guard }).value.guard).toStrictEqual(filled);
});

it('gives a route in a file the same id for the same name', () => {
  const idOf = (fields) => parseFileRoute({ ...base, ...fields }).value.id;
  expect(idOf({ priority: 9 })).toBe(idOf({}));
  expect(idOf({ name: 'Other' })).not.toBe(idOf({}));
  expect(idOf({ name: 'Cafe\u0301\u00a0menu' })).toBe(idOf({ name: 'Caf\u00e9 menu' }));
  expect(idOf({ id: 'chosen' })).toBe('chosen');
});

it('never throws, whatever JSON it is given', () => {
  const field = fc.constantFrom('name', 'trigger', 'match', 'target', 'execution', 'outcome', 'guard');
  const property = fc.property(
    field,
    fc.jsonValue(),
    (name, value) => typeof parseRoute({ ...base, [name]: value }).ok === 'boolean',
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});

it('matches as JavaScript does', () => {
  const atom = fc.constantFrom(
    'a',
    'B',
    '.',
    '\\d',
    '\\w',
    '\\s',
    '\\S',
    '[^a]',
    '[a-c\\s]',
    '(a|b)',
    '\\.',
    '\\u00e9',
    '[^]',
    '\\/',
  );
  const piece = fc.oneof(
    fc.tuple(atom, fc.constantFrom('', '*', '+?', '{2}')).map((parts) => parts.join('')),
    fc.constantFrom('^', '$', '\\b'),
  );
  const text = fc.string({
    unit: fc.constantFrom('a', 'b', 'B', '1', ' ', '\n', '\r', '.', 'é', '/', '\u00a0', '\v'),
    maxLength: 6,
  });
  const property = fc.property(fc.array(piece, { minLength: 1, maxLength: 4 }), text, (pieces, subject) => {
    expect(compilePattern(pieces.join('')).test(subject)).toBe(new RegExp(pieces.join('')).test(subject));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
