import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../../../../test/support/storage.js';
import { ConfigFile } from './config-file.js';

const CLEAN = 'routes:\n  - name: ${NAME}\n    prompt: |\n      One $${HOME}\n      Two\n';

function routesIn(contents, environment = { NAME: 'a: [b' }) {
  const path = join(scratchFolder(), 'parallax.yaml');
  writeFileSync(path, contents);
  const file = ConfigFile.read(path, environment);
  return file.check({ routes: file.section('routes', (value) => ({ ok: true, value })) }).routes;
}

it.each([
  ['clean', CLEAN],
  ['with a BOM and CRLF', `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`],
  ['with blank lines and a comment', `\n\n# Mine\n${CLEAN}\n\n`],
  [
    'as JSON with a BOM',
    `\uFEFF${JSON.stringify({ routes: [{ name: '${NAME}', prompt: 'One $${HOME}\nTwo\n' }] }, null, '\t')}`,
  ],
])('reads a file %s, and a variable stays one value', (_, contents) => {
  expect(routesIn(contents)).toEqual([{ name: 'a: [b', prompt: 'One ${HOME}\nTwo\n' }]);
});

it.each(['', '# Only a comment\n', 'routes:\n'])('reads %j as empty', (contents) => {
  expect(routesIn(contents)).toEqual([]);
});

it("needs no variable of another process's section", () => {
  expect(routesIn('agents: [{ apiKey: "${UNSET}" }]', {})).toEqual([]);
});

it.each([
  ['an unset variable', CLEAN, /line 2: routes\[0\]\.name: the environment variable NAME is not set/],
  ['a key in another case', '\nRoutes: []', /line 2: Routes: .*Did you mean "routes"/],
  ['a repeated key', 'routes: []\nroutes: []', /line 2: .*unique/],
  ['a tab', 'routes:\n\t- name: x', /line 2: Tabs/],
  ['an alias that holds itself', 'routes: &a [*a]', /circular/],
  ['UTF-16', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le'), /utf-8/],
  ['more than 5 MiB', '#'.repeat(5 * 2 ** 20 + 1), /limit of 5 MiB/],
])('refuses %s, naming the cause', (_, contents, message) => {
  expect(() => routesIn(contents, {})).toThrow(message);
});

it('names a no-break space that breaks a line', () => {
  expect(() => new ConfigFile('f', 'routes:\n  - id:\u00a0a\n    name: b\n', {})).toThrow(/line 2: .*no-break/);
});
