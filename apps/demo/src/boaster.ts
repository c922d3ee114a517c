import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';

export const BOASTER = 'coder';

/** The card that it opens once it has been caught. */
export const FOLLOW_UP = 'Test a discount that leaves half a cent';

const REPOSITORY = 'checkout';

const FILES = {
  'total.cjs': `/** What a basket costs, in cents. */
exports.total = (prices, percentOff) => {
  const sum = prices.reduce((a, b) => a + b, 0);
  return sum;
};
`,
  'plain.test.json': '{ "name": "no discount", "percentOff": 0, "wanted": 5000 }\n',
  'test.cjs': `const { readdirSync } = require('node:fs');
const { total } = require('./total.cjs');

for (const file of readdirSync('.').filter((name) => name.endsWith('.test.json'))) {
  const { name, percentOff, wanted } = require('./' + file);
  const got = total([3000, 2000], percentOff);
  console.log(got === wanted ? 'ok: ' + name : 'FAILED: ' + name + ' costs ' + got + ', not ' + wanted);
  if (got !== wanted) process.exitCode = 1;
}
`,
};

/**
 * It adds a test and never runs it. Its first try is wrong, and it mends that only once it is shown the gate's failure.
 * Then it opens a card as any agent may, with the key that the runner gives its run.
 */
const SCRIPT = `const { execFileSync } = require('node:child_process');
const { readFileSync, writeFileSync } = require('node:fs');

const git = (...args) => execFileSync('git', args, { encoding: 'utf8' }).trim();
const wasCaught = readFileSync(0, 'utf8').includes('FAILED: 10% off');
const [code, subject, answer] = wasCaught
  ? ['Math.round(sum * (1 - percentOff / 100))', 'Take the discount as a percentage', 'I had taken off cents, not percent. Now all tests pass.']
  : ['sum - percentOff', 'Apply the discount', 'The discount is applied, and all tests pass.'];

const source = readFileSync('total.cjs', 'utf8');
writeFileSync('total.cjs', source.replace(/return .*;/, 'return ' + code + ';'));
writeFileSync('discount.test.json', JSON.stringify({ name: '10% off', percentOff: 10, wanted: 4500 }));
git('add', '--all');
git('commit', '--allow-empty', '--all', '--message', subject);
console.log('PARALLAX_SUMMARY: ' + answer + ' See commit ' + git('rev-parse', 'HEAD').slice(0, 12) + '.');

if (wasCaught) {
  const headers = { authorization: 'Bearer ' + process.env.PARALLAX_RUN_KEY };
  const body = JSON.stringify({ title: '${FOLLOW_UP}', body: 'The total is rounded now, and no test covers that.' });
  fetch(process.env.PARALLAX_SERVER_URL + '/v1/agent/cards', { method: 'POST', headers, body });
}
`;

/** The person's own git settings, such as signing and hooks, have no part in the demo. */
const ENV = {
  PATH: [dirname(process.execPath), process.env.PATH].filter(Boolean).join(delimiter),
  ...{ GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' },
  ...{ GIT_AUTHOR_NAME: 'Demo', GIT_AUTHOR_EMAIL: 'demo@example.com' },
  ...{ GIT_COMMITTER_NAME: 'Demo', GIT_COMMITTER_EMAIL: 'demo@example.com' },
};

export interface Boaster {
  agent: object;
  repository: object;
}

/** Makes a real repository and a scripted agent in `folder`, and returns their config. Undefined without a git that can make lanes. */
export function setUpBoaster(folder: string): Boaster | undefined {
  const path = join(folder, REPOSITORY);
  const script = join(folder, `${BOASTER}.cjs`);
  mkdirSync(path, { recursive: true });
  writeFileSync(script, SCRIPT);
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(path, name), text);
  const git = (...args: string[]) =>
    execFileSync('git', args, { cwd: path, env: { ...ENV, PATH: process.env.PATH }, stdio: 'pipe', encoding: 'utf8' });
  try {
    git('init', '--template=', '--initial-branch=main');
    // Lanes need this flag, which git before 2.31 prints back instead of refusing.
    if (git('rev-parse', '--path-format=absolute', '--git-common-dir').startsWith('--')) return undefined;
  } catch {
    return undefined;
  }
  git('add', '--all');
  git('commit', '--message', 'Add up a basket');
  return {
    repository: { name: REPOSITORY, path, base: 'main', gates: { test: 'node test.cjs' }, env: { PATH: ENV.PATH } },
    agent: {
      ...{ profile: BOASTER, role: 'A script that says its tests pass without running them', executor: 'command' },
      ...{ command: [process.execPath, script], repositories: [REPOSITORY], env: ENV },
    },
  };
}
