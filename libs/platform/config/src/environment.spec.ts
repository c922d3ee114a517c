import { readFileSync, statSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { scratchFolder } from '../../../../test/support/storage.js';
import { assignInEnvText, parseEnvText } from './env-text.js';
import { envFilePath, readEnvironment, saveVariables } from './environment.js';

function folderWith(text) {
  const dataDir = scratchFolder();
  writeFileSync(envFilePath(dataDir), text, { mode: 0o644 });
  return dataDir;
}

it.each([
  ['KEY=abc', 'abc'],
  ['export KEY=abc\r\nOTHER=1\r\n', 'abc'],
  ['\uFEFF  KEY = abc  \n\n', 'abc'],
  ['# KEY=old\nKEY=abc # mine', 'abc'],
  ['KEY=a#b=c', 'a#b=c'],
  ['KEY= # none yet', ''],
  ['KEY=\nOTHER=1', ''],
  [`KEY='a # "b" $c' # mine`, 'a # "b" $c'],
  [String.raw`KEY="a\"b\\c\nd"`, 'a"b\\c\nd'],
  ['KEY="one\r\nOTHER=two"\r\n', 'one\nOTHER=two'],
  ['KEY=old\nKEY=abc', 'abc'],
])('reads %j', (text, value) => {
  expect(readEnvironment({ PARALLAX_DATA_DIR: folderWith(text) }).KEY).toBe(value);
});

it('names a broken line without showing it', () => {
  const read = () => readEnvironment({ PARALLAX_DATA_DIR: folderWith('A="one\ntwo"\n\nKEY="hunter2\nhunter3\nB=1') });
  expect(read).toThrow(/line 4: must be NAME=VALUE.*\n.*line 5: [^\n]*$/);
  expect(read).not.toThrow(/hunter/);
});

it("lets the process's variable win, unless it is blank", () => {
  const PARALLAX_DATA_DIR = folderWith('A=file\nB=file\nPARALLAX_DATA_DIR=/elsewhere');
  expect(readEnvironment({ PARALLAX_DATA_DIR, A: 'own', B: ' ' })).toEqual({ PARALLAX_DATA_DIR, A: 'own', B: 'file' });
});

it('saves a variable in place, keeps the other lines, and makes the file private', () => {
  const dataDir = folderWith('# Mine\nA=1\nB="two" # kept');
  saveVariables(dataDir, { A: 'one', C: 'a b' });
  expect(readFileSync(envFilePath(dataDir), 'utf8')).toBe(`# Mine\nA=one\nB="two" # kept\nC='a b'\n`);
  expect(statSync(envFilePath(dataDir)).mode & 0o777).toBe(0o600);
});

it('reads back any value that it wrote', () => {
  const value = fc.string({ unit: fc.constantFrom(...`a '"\\#$=\n\rn`) });
  fc.assert(
    fc.property(value, value, (A, B) => {
      expect(parseEnvText(assignInEnvText('A=old\n', { A, B }))).toEqual({ variables: { A, B }, brokenLines: [] });
    }),
  );
});
