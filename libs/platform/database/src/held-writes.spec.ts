import { HeldWrites } from './held-writes.js';
import { sql } from './sql.js';

function holding(...statements) {
  const held = new HeldWrites();
  for (const statement of statements) held.add(statement);
  return held;
}

it('sends the writes of different tables as one statement, and only once', () => {
  const held = holding(sql`INSERT INTO claims VALUES (${'a'})`, sql`DELETE FROM pauses WHERE name = ${'b'}`);
  expect(held.take()).toEqual([
    'WITH w0 AS (INSERT INTO claims VALUES ($1)) DELETE FROM pauses WHERE name = $2',
    ['a', 'b'],
  ]);
  expect(held.take()).toBeUndefined();
});

it.each([
  ['writes the same table', sql`UPDATE claims SET lapsed = true`],
  ['reads that table in a nested piece', sql`DELETE FROM runs WHERE id IN (${sql`SELECT run_id FROM claims`})`],
  ['is a query', sql`SELECT * FROM runs FOR UPDATE`],
  ['has a WITH clause of its own', sql`WITH gone AS (DELETE FROM runs) DELETE FROM pauses`],
])('keeps a statement apart that %s', (_case, statement) => {
  expect(holding(sql`INSERT INTO claims VALUES (${'a'})`).canJoin(statement)).toBe(false);
});

it('refuses to hold a query', () => {
  expect(() => holding(sql`SELECT 1`)).toThrow('Only a plain write can be held');
});
