import { readdirSync, rmSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { TROUBLES } from '../../apps/drill/src/pull-requests/change.js';
import { runCli } from '../support/product.js';
import { scratchFolder, SIZE } from '../support/storage.js';

const { TEST_DATABASE_URL, TEST_REDIS_URL } = process.env;
const SERVERS = [
  ...(TEST_DATABASE_URL ? ['--database-url', TEST_DATABASE_URL] : []),
  ...(TEST_REDIS_URL ? ['--redis-url', TEST_REDIS_URL] : []),
];
const LONG_ENOUGH_MS = 600_000;

async function drill(flags, env = {}) {
  const TMPDIR = scratchFolder();
  const { code, stdout, stderr } = await runCli(['drill', '--json', '--seed', 'ci', ...flags, ...SERVERS], {
    HOME: scratchFolder(),
    TMPDIR,
    ...env,
  });
  if (!stdout) throw new Error(stderr);
  const report = JSON.parse(stdout);
  return { code, report, left: readdirSync(TMPDIR), found: report.findings.filter(({ count }) => count) };
}

// The size in between has nothing that the other two lack, so it is the one to show that the audit can fail.
(SIZE === 'postgres' ? it.skip : it)(
  'loses and doubles nothing in a short drill',
  async () => {
    const { code, report, found, left } = await drill(['--triggers', '40', '--kills', '4']);
    expect({ code, found, left }).toEqual({ code: 0, found: [], left: [] });
    expect(Object.values(report.kills).reduce((sum, count) => sum + count)).toBe(4);
    expect(Object.entries({ ...report.faults, ...report.webhooks }).filter(([, count]) => !count)).toEqual([]);
    expect(report.pullRequests).toBe(1);
    expect(report.findings.map(({ name }) => name)).toContain('merges at an unjudged head');
    expect(Object.keys(report.faults)).toEqual(
      expect.arrayContaining([
        ...Object.values(TROUBLES),
        'GitHub loses the reply to a merge',
        'GitHub loses the reply to an answer in a thread',
        'the runners are killed during a round',
        'the servers are killed as a merge lands',
      ]),
    );
  },
  LONG_ENOUGH_MS,
);

(SIZE === 'postgres' ? it : it.skip)(
  'finds doubled runs once a safeguard is switched off',
  async () => {
    const NODE_OPTIONS = `--import ${pathToFileURL('test/support/without-idempotency.js')}`;
    const { code, report, found } = await drill(['--triggers', '12', '--kills', '0', '--pull-requests', '0'], {
      NODE_OPTIONS,
    });
    expect([code, found]).toEqual([1, expect.arrayContaining([expect.objectContaining({ name: 'runs doubled' })])]);
    expect(readdirSync(report.folder)).toContain('runner-1.log');
    rmSync(report.folder, { recursive: true });
  },
  LONG_ENOUGH_MS,
);

it.each([
  [{ PATH: '' }, [], '--pull-requests needs git 2.31 or later'],
  [
    { TOKEN: 'dummy' },
    ['--provider', 'gitea', '--api-url', 'unused', '--token-env', 'TOKEN'],
    'needs the simulated GitHub',
  ],
])('refuses to leave out pull requests that were asked for (%j)', async (env, flags, message) => {
  const { code, stderr } = await runCli(['drill', '--pull-requests', '1', ...flags], { HOME: scratchFolder(), ...env });
  expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
});
