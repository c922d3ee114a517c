import { appendFileSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Outbox } from './outbox.js';

const MIB = 1024 * 1024;
const entry = (message) => ({ kind: 'agent_message', level: 'info', source: 'agent', message });
const everything = (outbox) => outbox.peek(Infinity, Infinity);

let folder;
let file;
const open = () =>
  new Outbox(file, (error) => {
    throw error;
  });

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'parallax-outbox-'));
  file = join(folder, 'run.jsonl');
});
afterEach(() => rmSync(folder, { recursive: true }));

it('carries on from its last whole line after a crash', () => {
  open().add([entry('one'), entry('two')], '7');
  appendFileSync(file, '{"entry":{"mess');
  open().add([entry('three')]);

  const outbox = open();
  expect(outbox.cursor).toBe('7');
  expect(everything(outbox).map(({ seq, message }) => `${seq} ${message}`)).toEqual(['1 one', '2 two', '3 three']);
});

it('keeps its file small, and its position, while the server keeps up', () => {
  const outbox = open();
  for (let seq = 1; seq <= 500; seq++) {
    outbox.add([entry('x'.repeat(8000))], seq === 1 ? 'cursor' : undefined);
    outbox.acknowledge(seq);
  }
  expect(statSync(file).size).toBeLessThan(2 * MIB);

  const reopened = open();
  reopened.add([entry('next')]);
  expect([reopened.cursor, everything(reopened).at(-1).seq]).toEqual(['cursor', 501]);
});

it('keeps both ends of a flood, and counts what it cut', () => {
  const outbox = open();
  for (let count = 0; count < 4000; count++) outbox.add([entry('x'.repeat(8000))]);
  expect(statSync(file).size).toBeLessThan(24 * MIB);

  for (const entries of [everything(outbox), everything(open())]) {
    const notes = entries.filter(({ kind }) => kind === 'warning');
    const seqs = entries.map(({ seq }) => seq);
    expect(notes).toHaveLength(1);
    expect(parseInt(notes[0].message) + entries.length - 1).toBe(4000);
    expect(seqs).toEqual([...new Set(seqs)].sort((a, b) => a - b));
    expect([seqs[0], seqs.at(-1)]).toEqual([1, 4000]);
    expect(JSON.stringify(entries).length).toBeLessThan(12 * MIB);
  }
});
