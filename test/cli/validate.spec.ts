import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import addFormats from 'ajv-formats';
import { parse } from 'yaml';
import { ROUTE_TEMPLATES } from '#rules';
import { callCli } from '../support/call-cli.js';
import { scratchFolder } from '../support/storage.js';
import { CONFIG, relabelling } from './config-samples.js';

/** Only its form is checked. */
const UNUSED_URL = 'http://unused.invalid';

const dataDir = scratchFolder();
const cli = (args, env = {}) => callCli(args, { PARALLAX_DATA_DIR: dataDir, ...env });
const failure = (pattern) => ({ code: 1, stdout: '', stderr: expect.stringMatching(pattern) });

function file(text) {
  writeFileSync(join(dataDir, 'parallax.yaml'), text);
  return join(dataDir, 'parallax.yaml');
}

describe('validate', () => {
  it('checks every section with no server, and warns', async () => {
    const offline = { API_URL: UNUSED_URL, TOKEN: 'token', POLL: '30' };
    const path = file(
      CONFIG.replace('profile: echo } }', 'profile: ecko } }').replace('chainDepth: 3', 'routes: { pang: {} }'),
    );
    expect(await cli(['validate', '-f', path], offline)).toEqual(failure(/line 2: agents\[0\]\.baseUrl: .*HERMES_URL/));
    expect(await cli(['validate', '-f', path], { ...offline, HERMES_URL: UNUSED_URL, HERMES_KEY: 'key' })).toEqual({
      code: 0,
      stdout: `${path} is valid: 1 agent, 1 project, 2 routes, and budgets.\n`,
      stderr: expect.stringMatching(/line 16: .*Did you mean "echo"[^]*circle[^]*line 10: budgets\.routes\.pang/),
    });
  });

  it('reads the default file, and does not miss what a file leaves to others', async () => {
    file(`routes:\n${relabelling('alone', 'a', 'b')}`);
    expect(await cli(['validate'])).toEqual({
      code: 0,
      stdout: expect.stringContaining('parallax.yaml is valid'),
      stderr: '',
    });
    const { code, stdout } = await cli(['validate', '--json', '-f', file('routes: []\n---\nroutes: []\n')]);
    expect([code, JSON.parse(stdout)]).toEqual([
      1,
      { valid: false, problems: [expect.stringContaining('line 2: a second')] },
    ]);
  });
});

it('prints a schema that takes variables and refuses mistakes', async () => {
  const accepts = addFormats(new Ajv()).compile(JSON.parse((await cli(['schema'])).stdout));
  const good = [
    CONFIG,
    CONFIG.replace('${POLL}', '30').replace('id: shop', 'id: shop-${STAGE}').replace('type: ticket', 'type: "${TYPE}"'),
    'routes:\n',
    '# Nothing\n',
    JSON.stringify({ routes: ROUTE_TEMPLATES.map(({ route }) => route) }),
  ];
  const bad = [
    ['name: ping', 'nme: ping'],
    ['type: ticket', 'type: tickets'],
    ['${POLL}', 'often'],
    ['${API_URL}', 'no url'],
    ['chainDepth: 3', 'chainDepth: "${DEPTH}"'],
    ['executor: hermes', 'executor: other'],
  ].map((edit) => CONFIG.replace(...edit));
  expect(good.filter((text) => !accepts(parse(text)))).toEqual([]);
  expect(bad.filter((text) => accepts(parse(text)))).toEqual([]);
});
