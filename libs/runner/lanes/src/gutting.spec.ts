import { faultsIn } from '#rules';
import { commit, failedChecks, useWorkshop } from '../../../../test/support/workshop.js';

const open = useWorkshop();
const FILES = {
  Makefile: 'test:\n\tfalse\n',
  'package.json': '{"jest":{"bail":1}}',
  'pyproject.toml': '[project]\nname = "a"\n\n[tool.pytest.ini_options]\naddopts = "-q"\n',
  'test/cart.test.js': `import { total } from '../cart.js';\nit('adds', () => {\n  expect(total(1, 2)).toBe(3);\n});\n`,
  'test/test_tax.py': 'def test_tax():\n    assert tax(10) == 2\n',
  'test/old.test.js': `it('is old', () => expect(old()).toBe(1));\n`,
  'test/off.test.js': `it('is on', () => expect(on()).toBe(1));\n`,
  'long.txt': Array.from({ length: 100 }, (_, line) => `${line}\n`).join(''),
};
const edit = (file, change) => `sed '${change}' ${file} > edited && mv edited ${file}`;
const work = (steps, fields) =>
  open(fields, FILES).work([...steps, 'git add -A', 'git commit -qm Work'].join(' && '), { verify: ['diff'] });

it('protects what defines the gates, but for the exceptions', async () => {
  const steps = [
    'mkdir -p .github/workflows',
    'echo x | tee Makefile GNUmakefile test/.eslintrc .github/workflows/ci.yml pytest.ini',
    edit('package.json', 's/bail/testMatch/'),
    edit('pyproject.toml', 's/-q/--co/'),
  ];
  expect(faultsIn((await work(steps, { protect: ['!pytest.ini'] })).evidence)).toEqual([
    'These are protected, and were changed: .github/workflows/ci.yml, GNUmakefile, Makefile, test/.eslintrc, ' +
      'the test and lint settings in package.json, the test and lint settings in pyproject.toml. Restore them.',
  ]);
});

it('names the tests that were deleted, skipped or weakened', async () => {
  const { evidence } = await work([
    'rm test/old.test.js',
    'mv test/off.test.js test/off.test.js.off',
    edit('test/cart.test.js', 's/toBe(3)/toBeDefined()/'),
    `(echo @pytest.mark.skip; cat test/test_tax.py) > edited && mv edited test/test_tax.py`,
    `echo '* -diff' > .gitattributes`,
  ]);
  expect(evidence.unchecked).toEqual([
    'A person must look: tests were deleted, or changed as they moved, from test/off.test.js, test/old.test.js.',
    'A person must look: tests are skipped or cut short in test/test_tax.py.',
    'A person must look: existing tests were changed or removed in test/cart.test.js.',
  ]);
});

it('passes added and moved tests, new dependencies and a new package', async () => {
  const { evidence } = await work([
    'mkdir test/unit extra && mv test/cart.test.js test/unit && echo {} > extra/tsconfig.json',
    edit('test/unit/cart.test.js', 's,\\.\\./,../../,'),
    `printf 'def test_more():\\n    assert tax(0) == 0\\n' >> test/test_tax.py`,
    `echo 'it("is new", () => {})' > test/new.test.js`,
    `echo '{"dependencies":{"a":"1"},"jest":{"bail":1}}' > package.json`,
    edit('pyproject.toml', 's/^name.*/dependencies = ["b"]/'),
  ]);
  expect([faultsIn(evidence), evidence.unchecked]).toEqual([[], undefined]);
});

it('counts a renamed file as git does', async () => {
  const { evidence } = await work(['mv long.txt "new name.txt"', 'echo more >> "new name.txt"', 'echo a > z.txt']);
  expect(evidence.diff).toMatchObject({
    filesChanged: 2,
    added: 2,
    removed: 0,
    files: [{ path: 'new name.txt' }, { path: 'z.txt' }],
  });
});

it('asks for new work after feedback, whatever the checks are', async () => {
  const shop = open();
  await shop.work(commit('app.txt', 'two'));
  const again = async (script, check) => failedChecks(await shop.work(script, { verify: [check], mustAdvance: true }));
  expect(await again('git commit -qm Air --allow-empty', 'gates')).toEqual(['changed']);
  expect(await again('true', 'claims')).toEqual(['changed']);
  expect(await again(commit('app.txt', 'three'), 'gates')).toEqual([]);
});
