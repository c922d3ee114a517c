import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { pointsOf } from '../../../simulators/src/github/graphql/cost.js';
import { simulatedSchema } from '../../../simulators/src/github/graphql/schema.js';
import * as operations from './github-operations.js';

// The built code is loaded by Node, and a schema works only with the copy of the library that made it.
const { buildClientSchema, findBreakingChanges, NoDeprecatedCustomRule, parse, specifiedRules, validate } =
  createRequire(import.meta.url)('graphql');

const published = buildClientSchema(
  JSON.parse(readFileSync('node_modules/@octokit/graphql-schema/schema.json', 'utf8')),
);

const problemsIn = (text) =>
  validate(published, parse(text), [...specifiedRules, NoDeprecatedCustomRule]).map(({ message }) => message);

it.each(Object.keys(operations))("%s is valid in GitHub's published schema, and uses nothing deprecated", (name) => {
  const operation = operations[name];
  expect(problemsIn((typeof operation === 'function' ? operation([1, 2]) : operation).text)).toEqual([]);
});

it('would find a field that GitHub lacks', () => {
  expect(problemsIn(operations.SNAPSHOT.text.replace('isOutdated', 'isStale'))).toHaveLength(1);
});

it('simulates no type, field or argument that GitHub lacks or types otherwise', () => {
  // The only directives are the library's own, which differ by its version.
  const changes = findBreakingChanges(simulatedSchema(), published);
  expect(changes.filter(({ type }) => !type.startsWith('DIRECTIVE'))).toEqual([]);
});

it.each([
  // These nest as the example in GitHub's documentation does, which it prices at 51.
  [
    '{ viewer { repositories(first: 100) { nodes { issues(first: 50) { nodes { labels(first: 60) { totalCount } } } } } } }',
    51,
  ],
  ['{ viewer { login } }', 1],
  [operations.summariesOf(Array.from({ length: 74 }, (_, index) => index + 1)).text, 1],
  [operations.summariesOf(Array.from({ length: 75 }, (_, index) => index + 1)).text, 2],
])("charges query %# by GitHub's formula", (text, points) => {
  const document = parse(text);
  expect(pointsOf(document, document.definitions[0].selectionSet, {})).toBe(points);
});
