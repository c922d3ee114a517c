import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { GithubSimulator } from '#simulators';
import { callCli } from '../support/call-cli.js';
import { InProcessProduct } from '../support/in-process.js';
import { aRoute } from '../support/world.js';
import { CONFIG, relabelling } from './config-samples.js';

let github, product;

const cli = (args, env = {}) => callCli(args, { PARALLAX_DATA_DIR: product.dataDir, ...env });
const failure = (pattern) => ({ code: 1, stdout: '', stderr: expect.stringMatching(pattern) });
const routeIds = async () => (await product.api.listRoutes()).routes.map(({ id }) => id).sort();

function file(text) {
  writeFileSync(join(product.dataDir, 'file.yaml'), text);
  return join(product.dataDir, 'file.yaml');
}

const serverVariables = () => ({ API_URL: github.url, TOKEN: github.maintainer.token, POLL: '3600' });

beforeAll(async () => {
  github = await GithubSimulator.start();
  github.addRepo('acme', 'shop');
  const agents = [{ profile: 'echo', executor: 'command', command: ['cat'] }];
  product = await InProcessProduct.start({ config: { agents, routes: [aRoute('other', 'echo', { id: 'owned' })] } });
});

afterAll(async () => {
  await product.stop();
  await github.close();
});

describe('apply', () => {
  it("fills in the caller's variables, and needs none of the runner's", async () => {
    const { code, stdout, stderr } = await cli(['apply', '-f', file(CONFIG)], serverVariables());
    expect([code, stdout]).toEqual([
      0,
      '+ project shop\n+ route ping (ping)\n+ route pong (pong)\n~ budgets\n    chainDepth: 5 → 3\n\nApplied: 3 added, 1 changed, 0 removed, 0 unchanged.\n',
    ]);
    expect(stderr).toMatch(/agents are the runner's[^]*line 17: routes\[0\]\.outcome: .*circle/);
  });

  it('shows a diff for a bare list, and prunes no project', async () => {
    const args = ['apply', '--prune', '-f', file(relabelling('ping', 'c', 'b').replace('Second', 'Other'))];
    const diff = `~ route ping (ping)
    execution.prompt, from its line 2:
      - Second
      + Other
    match.labels.any: ["a"] → ["c"]
- route pong (pong)
`;
    expect((await cli([...args, '--dry-run'])).stdout).toContain(`${diff}\nDry run`);
    expect(await routeIds()).toEqual(['owned', 'ping', 'pong']);
    expect((await cli(args)).stdout).toContain(`${diff}\nApplied`);
    expect(await routeIds()).toEqual(['owned', 'ping']);
    expect((await product.api.listProjects()).projects).toHaveLength(1);
  });

  it("gives the line of each problem, the server's too, and applies nothing", async () => {
    const broken = file(CONFIG.replace('name: pong', 'nme: pong'));
    expect(await cli(['apply', '-f', broken], { ...serverVariables(), TOKEN: '' })).toEqual(
      failure(/line 8: projects\[0\]\.token: .*TOKEN is not set[^]*line 24: routes\[1\]\.nme: .*"name"/),
    );
    expect(await cli(['apply', '-f', file(relabelling('new', 'x', 'y') + relabelling('owned', 'x', 'y'))])).toEqual(
      failure(/file\.yaml, line 12: routes\[1\]: .*config file owns/),
    );
    expect(await cli(['apply', '--prune', '-f', file('# Nothing\n')])).toEqual(failure(/nothing was applied/));
    expect(await routeIds()).toEqual(['owned', 'ping']);
  });

  it.each([[[]], [['--json']]])('takes back an export as unchanged %j', async (flags) => {
    const prompts = [
      '  Use ${HOME}, $${HOME} and $&\n\n# "x": \\ \n\n',
      'Red \u001b[31m\r\n\u202e \u007f 漢字\n',
      'no',
    ];
    const routes = prompts.map((prompt, index) => aRoute('shop', 'echo', { name: `${index}`, prompt }));
    await product.api.applyConfig({ body: { routes } });
    const exported = file((await cli(['routes', 'export', ...flags])).stdout);
    const applied = JSON.parse((await cli(['apply', '--prune', '--json', '-f', exported])).stdout);
    expect({ ...applied, unchanged: applied.unchanged.length }).toMatchObject({
      added: [],
      changed: [],
      removed: [],
      unchanged: 5,
    });
  });
});

it('lists templates, and adds a route from one', async () => {
  expect((await cli(['templates'])).stdout).toMatch(/pr-review-cycle +pr_review_requested/);
  expect(parse((await cli(['templates', 'pr-unblocked'])).stdout)).toMatchObject([{ priority: 70 }]);
  expect(await cli(['templates', 'nothing'])).toEqual(failure(/Choose from .*pr-unblocked/));

  const add = [
    'routes',
    'add',
    '--template',
    'pr-unblocked',
    '--set',
    'PROJECT_ID=shop',
    '--set',
    'AGENT_PROFILE=echo',
  ];
  expect(await cli(add)).toEqual(failure(/needs --set LABEL=/));
  expect(await cli([...add, '--set', 'LABLE=x'])).toEqual(failure(/Did you mean "LABEL"/));
  const save = async () => JSON.parse((await cli([...add, '--set', 'LABEL=a="b"', '--json'])).stdout).saved;
  const saved = await save();
  expect(saved).toMatchObject([{ route: { match: { labelsRemoved: { any: ['a="b"'] } } }, warnings: [] }]);
  expect(await save()).toEqual(saved);
});
