import { differences, rebased, withValue } from './paths.js';

it.each([
  { name: 'makes the mappings on the way', before: {}, path: 'a.b.c', value: 1, after: { a: { b: { c: 1 } } } },
  {
    name: 'keeps null, which differs from absent',
    before: { a: { b: 1 } },
    path: 'a.b',
    value: null,
    after: { a: { b: null } },
  },
  {
    name: 'removes what is left empty, but no section',
    before: { a: { b: { c: 1 } } },
    path: 'a.b.c',
    after: { a: {} },
  },
  {
    name: 'takes a key with a dot in a list',
    before: { a: 'text' },
    path: ['a', 'b.c'],
    value: [],
    after: { a: { 'b.c': [] } },
  },
])('setting a field $name', ({ before, path, value, after }) => {
  expect(withValue(before, path, value)).toStrictEqual(after);
});

it('finds no difference in the order of keys, or between an empty and an absent mapping', () => {
  expect(differences({ a: 1, b: {}, c: [1] }, { c: [1], a: 1 })).toEqual([]);
});

it("applies one editor's changes and removals to another's document", () => {
  const base = { name: 'A', match: { labels: { any: ['x'] }, title: 'T' }, priority: 0 };
  const mine = { name: 'Mine', match: { title: 'T' }, priority: 0 };
  const theirs = { name: 'Theirs', match: { labels: { any: ['x'], none: ['y'] }, title: 'U' }, priority: 5 };
  expect(rebased(base, mine, theirs)).toEqual({
    name: 'Mine',
    match: { labels: { none: ['y'] }, title: 'U' },
    priority: 5,
  });
});

it('tells an empty `follow` from none, and keeps it when its last field is cleared', () => {
  const [off, on] = [{ execution: { prompt: 'Go' } }, { execution: { prompt: 'Go', follow: {} } }];
  expect(withValue(withValue(on, 'execution.follow.maxRounds', 2), 'execution.follow.maxRounds', undefined)).toEqual(
    on,
  );
  expect(withValue(on, 'execution.follow', undefined)).toEqual(off);
  expect(rebased(on, off, on)).toEqual(off);
  expect(rebased(off, on, off)).toEqual(on);
});
