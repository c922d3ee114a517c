import { lstatSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../../../../test/support/storage.js';
import { replaceFileSync } from './durable-files.js';

it('replaces the file behind a link and keeps its mode, and makes a new file private', () => {
  const folder = scratchFolder();
  const [real, link, fresh] = ['real', 'link', 'fresh'].map((name) => join(folder, name));
  writeFileSync(real, 'old', { mode: 0o640 });
  symlinkSync(real, link);
  replaceFileSync(link, 'new');
  replaceFileSync(fresh, 'secret');
  expect([readFileSync(real, 'utf8'), lstatSync(link).isSymbolicLink()]).toEqual(['new', true]);
  expect([real, fresh].map((file) => statSync(file).mode & 0o777)).toEqual([0o640, 0o600]);
});

it('leaves no draft behind when it fails', () => {
  const folder = scratchFolder();
  mkdirSync(join(folder, 'taken'));
  expect(() => replaceFileSync(join(folder, 'taken'), 'text')).toThrow('EISDIR');
  expect(readdirSync(folder)).toEqual(['taken']);
});
