import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Isolation } from '#runner/processes';
import { writeFiles } from '../../../../../test/support/files.js';
import { gitIn, GitRepository } from '../../../../../test/support/git-repository.js';
import { MemoryRun } from '../../../../../test/support/memory-run.js';
import { describeInSandbox } from '../../../../../test/support/sandbox.js';
import { commit, failedChecks, reasonOf, until, useWorkshop } from '../../../../../test/support/workshop.js';
import { writeRecord } from './record.js';
import { resolveUrl } from '../submodules/sources.js';

const openWorkshop = useWorkshop();
const AUTO = { verify: ['auto'] };
const TOKEN = 'ghp_9fK2mQ7xL4pW8vB3nR6tY1cD5hJ0sZ';

function itWith(program) {
  const isThere = spawnSync('git', [program, 'version']).status === 0;
  if (!isThere) console.error(`A test of lanes is skipped, since git-${program} is not installed.`);
  return isThere ? it : it.skip;
}

/** A workshop whose agent, set-up and gates are confined, and may write `$NOTES`. */
function open(fields = {}, files = {}) {
  const shop = openWorkshop({ gates: { test: 'true' }, ...fields }, { 'app.txt': 'one\n', ...files });
  const isolation = (shop.configs[0].isolation = { write: [shop.notes] });
  shop.begin = (
    script,
    order = {},
    request = {},
    run = new MemoryRun({ lane: { key: 'a', ...order }, ...request }),
  ) => {
    run.isolation = new Isolation(shop.dataDir);
    return shop.start(`exec 2>&1\n${script}`, order, { isolation }, run);
  };
  shop.run = (...args) => shop.begin(...args).outcome;
  return shop;
}

function expectSound(outcome) {
  expect(outcome).toMatchObject({ status: 'completed', evidence: { gates: [{ name: 'test', exitCode: 0 }] } });
  expect(outcome.evidence.checks.filter(({ passed }) => !passed)).toEqual([]);
}

describeInSandbox('setup in a lane', () => {
  it('runs before the agent, is named in the prompt, and leaves nothing that counts as the agent’s', async () => {
    const setup = 'mkdir -p node_modules && touch node_modules/dep && echo more >> made.txt && echo installed';
    const shop = open({ setup }, { 'made.txt': '' });
    const run = shop.begin('ls -A; echo two > app.txt; git add app.txt; git commit -qm Two', AUTO);
    const outcome = await run.outcome;
    expectSound(outcome);
    expect(outcome.output).toContain('node_modules');
    expect(shop.note('prompt')).toContain(setup);
    expect(shop.note('prompt')).toMatch(/changed these tracked files.*: made.txt/);
    expect(run.entries.find(({ title }) => title === 'setup').message).toContain('installed');
    expect(run.reports[0]).toMatchObject({ status: 'queued', reason: expect.stringContaining('set-up is running') });

    shop.repo.pushFromElsewhere({ 'news.txt': 'new' });
    const next = await shop.run('cat news.txt made.txt; echo mine >> made.txt; touch node_modules/mine', AUTO);
    expect(next.output).toBe('newmore');
    expect(next.evidence.checks[0].detail).toContain('not committed: made.txt, node_modules/.');
  });

  it('runs again only when an input changes, or what it made is gone', async () => {
    const shop = open(
      { setup: 'sh install.sh' },
      { 'install.sh': 'mkdir -p deps; cp list.txt deps; echo >> "$NOTES/count"', 'list.txt': '', 'web/yarn.lock': '' },
    );
    const count = () => readFileSync(join(shop.notes, 'count'), 'utf8').length;
    const counts = [];
    for (const script of [
      commit('app.txt', 'two'),
      commit('web/yarn.lock', 'b'),
      'echo b > list.txt',
      'rm -r deps',
      ':',
      ':',
    ]) {
      await shop.run(script);
      counts.push(count());
    }
    expect(counts).toEqual([1, 1, 2, 3, 4, 4]);
    shop.configs[0].env.MODE = 'other';
    await shop.run(':');
    expect(count()).toBe(5);
  });

  it('fails the run on the base, and leaves a failure that the lane’s commits caused to the agent', async () => {
    const shop = open({ setup: '! grep broken *.txt' });
    await shop.run(commit('app.txt', 'broken'));
    shop.configs[0].setup += ' ';
    expectSound(await shop.run(commit('app.txt', 'mended'), AUTO));
    expect(shop.note('prompt')).toMatch(/set-up exited with code 1.*\nbroken\n.*mend it/);

    shop.repo.pushFromElsewhere({ 'app.txt': 'broken base' });
    for (const order of [{ key: 'b' }, { key: 'c', readOnly: true }]) {
      const error = expect.stringMatching(/set-up of "shop" on \w+ exited with code 1.*\nbroken base$/);
      expect(await shop.run('touch "$NOTES/began"', order)).toEqual({ status: 'failed', error });
    }
    expect(shop.note('began')).toBeUndefined();
  });

  it('can be canceled or stopped, and then runs again', async () => {
    const shop = open({ setup: `echo x > half; echo $PARALLAX_RUN_ID > "$NOTES/began"; ${until('go')}; touch whole` });
    for (const [end, outcome] of [
      ['cancel', { status: 'canceled' }],
      ['stop', 'detached'],
    ]) {
      rmSync(join(shop.notes, 'began'), { force: true });
      const run = shop.begin('touch "$NOTES/agent"');
      await reasonOf(run, /set-up is running/);
      await shop.noted('began');
      run[end]();
      expect(await run.outcome).toEqual(outcome);
      expect(run.checkpoint).toBeNull();
    }
    expect(shop.note('agent')).toBeUndefined();
    shop.signal('go');
    const outcome = await shop.run(`cat whole && ${commit('app.txt', 'two')}`, AUTO);
    expectSound(outcome);
    expect(outcome.evidence.diff.filesChanged).toBe(1);
  });

  it('is ended and run again after a crash, and its half-made files are not the agent’s', async () => {
    const shop = open({ setup: 'echo >> "$NOTES/count"' });
    await shop.run(commit('app.txt', 'two'));
    const left = spawn('sleep', ['600'], {
      env: { PATH: process.env.PATH, PARALLAX_RUN_ID: `pxr_${process.pid}` },
      detached: true,
    });
    const ended = once(left, 'exit');
    writeFiles(shop.folderOf('a'), { 'half.txt': '' });
    await writeRecord(shop.folderOf('a'), { running: { runId: `pxr_${process.pid}`, before: [] } });
    expectSound(await shop.run(':', AUTO));
    await ended;
    expect(shop.note('prompt')).not.toContain('left work here');
    // Twice in the lane, and once for the gates.
    expect(readFileSync(join(shop.notes, 'count'), 'utf8')).toHaveLength(3);
  });

  it('shares a cache among lanes, and gives the gates one that no agent or gate has written', async () => {
    const cached = '"$XDG_CACHE_HOME/package"';
    const shop = open({
      setup: `[ -e ${cached} ] || { echo sound > ${cached}; echo >> "$NOTES/downloads"; }`,
      gates: { test: `cat ${cached}; ls ~/planted; echo poison > ${cached}; touch ~/planted` },
    });
    for (const key of ['a', 'b']) {
      const outcome = await shop.run(`echo poison > ${cached}; ${commit('app.txt', key)}`, { key, ...AUTO });
      expect(outcome.evidence.gates[0].output).toMatch(/^sound\n.*No such file/);
    }
    // Once for the lanes, and once for the gates.
    expect(readFileSync(join(shop.notes, 'downloads'), 'utf8')).toHaveLength(2);
    expect(readdirSync(join(shop.dataDir, 'checkouts'))).toEqual([]);
  });
});

describeInSandbox('named ignored files', () => {
  function withEnv(fields) {
    const shop = open(fields, {
      '.gitignore': '.env\n*.key\nnode_modules\n',
      '.worktreeinclude': '# Local\n.env\nloose.txt\n',
      example: 'sample-password-1',
    });
    const env = `API_TOKEN=${TOKEN}\nDB_PASSWORD=sample-password-1\n`;
    writeFiles(shop.repo.path, {
      '.env': env,
      'a/b.key': 'b',
      'own.key': 'own',
      'loose.txt': '',
      'node_modules/x/.env': '',
    });
    return shop;
  }

  it('are copied as the base and the config say, masked, and kept from a stranger', async () => {
    const shop = withEnv({ copy: ['a/*.key'], gates: { test: 'cat .env a/b.key && ! cat own.key' } });
    const run = shop.begin(`cat .env; ${commit('.worktreeinclude', '*.key')}`, AUTO);
    const outcome = await run.outcome;
    expectSound(outcome);
    expect(outcome.output).toBe('API_TOKEN=[secret]\nDB_PASSWORD=sample-password-1');

    const list = 'git ls-files --others; cat .env';
    writeFiles(shop.repo.path, { '.env': 'PORT=2' });
    expect((await shop.run(list)).output).toBe('.env\na/b.key\nPORT=2');
    expect((await shop.run('git ls-files --others; echo none', {}, { isUntrusted: true })).output).toBe('none');
  });

  it('are not pushed, nor are their secrets', async () => {
    const shop = withEnv({ push: true, copy: ['own.key'] });
    for (const [key, script, detail] of [
      ['a', 'git add -f own.key', 'own.key, which must stay on this machine'],
      ['b', 'cp .env notes; git add notes', 'holds a secret'],
    ]) {
      const { evidence } = await shop.run(`${script}; git commit -qm Add`, { key, push: true });
      expect(evidence.checks).toMatchObject([{ passed: false, detail: expect.stringContaining(detail) }]);
    }
    expect(shop.repo.remoteGit('branch', '--list', 'parallax/*')).toBe('');
  });

  it('are never written through a link of the agent’s, and have a limit', async () => {
    const shop = withEnv({ copy: ['*.key'] });
    await shop.run('rm -r a; ln -s "$NOTES" a; git add -A; git commit -qm Link', AUTO);
    await shop.run(':');
    expect(shop.note('b.key')).toBeUndefined();
    writeFiles(shop.repo.path, Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`${index}.key`, ''])));
    expect((await shop.run(':')).error).toContain('At most 1000 ignored files');
  });
});

describeInSandbox('hooks', () => {
  const REFUSE = '#!/bin/sh\necho refused by hook; exit 1\n';

  it.each([
    [
      'core.hooksPath, once setup has made it',
      'mkdir -p .husky/_ && cp refuse .husky/_/pre-commit',
      (repo) => repo.git('config', 'core.hooksPath', '.husky/_'),
    ],
    [
      'the core.hooksPath that setup sets',
      'mkdir -p .husky/_ && cp refuse .husky/_/pre-commit && git config core.hooksPath .husky/_',
    ],
    ['a link that setup makes', 'mkdir -p .git/hooks && ln -s ../../refuse .git/hooks/pre-commit'],
    ['the clone’s .git/hooks', undefined, (repo) => writeFiles(repo.path, { '.git/hooks/pre-commit': REFUSE })],
  ])('apply to the agent in each run, and to nobody in between: %s', async (_, setup, install = undefined) => {
    const shop = open({ setup }, { refuse: REFUSE, '.gitignore': '.husky/_' });
    install?.(shop.repo);
    for (let round = 0; round < 2; round++) {
      const { output, evidence } = await shop.run(`${commit('app.txt', 'two')}; true`);
      expect([output, evidence.commits]).toEqual(['refused by hook', []]);
    }
    gitIn(shop.folderOf('a'), 'commit', '--message', 'By a person');
  });
});

describeInSandbox('submodules', () => {
  const others = [];
  afterEach(() => others.splice(0).forEach((repository) => repository.remove()));

  /** Without cloning it, as in a clone that was made without `--recurse-submodules`. */
  function link(parent, path, url, target) {
    parent.git('config', '--file=.gitmodules', `submodule.${path}.path`, path);
    parent.git('config', '--file=.gitmodules', `submodule.${path}.url`, url);
    parent.git('update-index', '--add', '--cacheinfo', `160000,${target.git('rev-parse', 'HEAD')},${path}`);
    parent.git('add', '.gitmodules');
    parent.git('commit', '--message', `Link ${path}`);
    parent.git('push', 'origin', 'main');
  }

  /** `vendor/lib` has a relative URL, and its own `deep` a path. The sandbox hides both remotes. */
  function withLibrary(fields) {
    const shop = open(fields);
    const [lib, deep] = [new GitRepository({ 'lib.txt': 'lib\n' }), new GitRepository({ 'deep.txt': 'deep\n' })];
    others.push(lib, deep);
    link(lib, 'deep', deep.remote, deep);
    link(shop.repo, 'vendor/lib', `../../${lib.folder.split('/').at(-1)}/remote.git`, lib);
    return { shop, lib, deep };
  }

  const SHOW = 'cat vendor/lib/lib.txt vendor/lib/deep/deep.txt';

  it('are filled for the agent and the gates, and follow the base', async () => {
    const setup = 'git submodule update --init --recursive && touch vendor/lib/built.o';
    const { shop, lib } = withLibrary({ setup, gates: { test: SHOW } });
    const first = await shop.run(`${SHOW}; ${commit('app.txt', 'two')}`, AUTO);
    expectSound(first);
    expect([first.output, first.evidence.gates[0].output]).toEqual(['lib\ndeep', 'lib\ndeep']);

    writeFiles(lib.path, { 'lib.txt': 'newer\n' });
    lib.git('commit', '--message=Newer', 'lib.txt');
    lib.git('push', 'origin', 'main');
    link(shop.repo, 'vendor/lib', lib.remote, lib);
    const second = await shop.run(`${SHOW}; git -C vendor/lib log --format=%s -1`, AUTO);
    expectSound(second);
    expect(second.output).toBe('newer\ndeep\nNewer');
  });

  it('bring the agent’s own submodule commits to the gates, and keep its uncommitted work', async () => {
    const { shop } = withLibrary({ gates: { test: SHOW } });
    const inDeep = `(cd vendor/lib/deep && ${commit('deep.txt', 'mine')})`;
    const outcome = await shop.run(`${inDeep} && git -C vendor/lib commit -qam Deep && git commit -qam Lib`, AUTO);
    expectSound(outcome);
    expect(outcome.evidence.gates[0].output).toBe('lib\nmine');
    expect(failedChecks(await shop.run('echo draft > vendor/lib/lib.txt', AUTO))).toEqual(['committed']);
    expect((await shop.run(SHOW)).output).toBe('draft\nmine');
  });

  it('are not fetched from where an agent’s .gitmodules says', async () => {
    const shop = open({ gates: { test: '! cat stolen/private.txt' } });
    const other = others[others.push(new GitRepository({ 'private.txt': 'private' })) - 1];
    const script = `mkdir stolen; git config -f .gitmodules submodule.s.path stolen; git config -f .gitmodules submodule.s.url ${other.remote}
      git update-index --add --cacheinfo 160000,${other.git('rev-parse', 'HEAD')},stolen; git add .gitmodules; git commit -qm Link`;
    expect((await shop.run(script, AUTO)).evidence.gates).toMatchObject([{ exitCode: 0 }]);
    expect((await shop.run('ls stolen; echo empty')).output).toBe('empty');
    expect(shop.note('prompt')).toMatch(/submodule stolen could not be set.*does not list it/);
  });

  it('come from the clone’s own checkout, or through its config, and a missing one is named', async () => {
    const { shop, lib, deep } = withLibrary();
    link(shop.repo, 'private', 'https://git.invalid/deep.git', deep);
    shop.repo.git('config', `url.${deep.remote}.insteadOf`, 'https://git.invalid/deep.git');
    renameSync(lib.remote, `${lib.remote}.away`);
    expect((await shop.run('cat private/deep.txt')).output).toBe('deep');
    expect(shop.note('prompt')).toMatch(
      /submodule vendor\/lib could not be set.*does not appear to be a git repository/,
    );
    gitIn(shop.repo.path, 'clone', lib.path, 'vendor/lib');
    expect((await shop.run(SHOW)).output).toBe('lib\ndeep');
  });

  itWith('lfs')('have real Git LFS files, as the lane has', async () => {
    const { shop, lib } = withLibrary({ gates: { test: 'cat top.bin vendor/lib/sub.bin' } });
    for (const [repo, name] of [
      [lib, 'sub'],
      [shop.repo, 'top'],
    ]) {
      repo.git('lfs', 'install', '--local');
      writeFiles(repo.path, { '.gitattributes': '*.bin filter=lfs -text\n', [`${name}.bin`]: `${name}\n` });
      repo.git('add', '.gitattributes', `${name}.bin`);
      repo.git('commit', '--message=Binary');
      repo.git('push', 'origin', 'main');
    }
    link(shop.repo, 'vendor/lib', `file://${lib.remote}`, lib);
    const outcome = await shop.run(`cat top.bin vendor/lib/sub.bin; ${commit('app.txt', 'two')}`, AUTO);
    expectSound(outcome);
    expect([outcome.output, outcome.evidence.gates[0].output]).toEqual(['top\nsub', 'top\nsub']);
  });
});

it.each([
  ['../lib.git', 'https://host/acme/shop.git', 'https://host/acme/lib.git'],
  ['../../other/lib', 'git@host:acme/shop.git', 'git@host:other/lib'],
  ['./lib', '/srv/shop/', '/srv/shop/lib'],
  ['git@host:a/b', '/srv/shop', 'git@host:a/b'],
])('reads the submodule URL %s of %s', (url, parent, resolved) => expect(resolveUrl(url, parent)).toBe(resolved));

describeInSandbox('clones of other kinds', () => {
  it.each(['--depth=2', '--filter=blob:none', '--filter=tree:0'])(
    'work with a remote that the sandbox hides: %s',
    async (flag) => {
      const shop = open();
      for (const text of ['second\n', 'third\n']) shop.repo.commit({ 'app.txt': text });
      shop.repo.git('push', 'origin', 'main');
      shop.repo.remoteGit('config', 'uploadpack.allowFilter', 'true');
      shop.configs[0].path = join(shop.repo.folder, 'thin');
      gitIn(shop.repo.folder, 'clone', flag, `file://${shop.repo.remote}`, 'thin');
      const first = await shop.run(`git show HEAD~:app.txt; ${commit('mine.txt', 'mine')}; echo draft > draft.txt`);
      expect(first.output).toBe('second');

      const base = shop.repo.pushFromElsewhere({ 'news.txt': 'news' });
      const second = await shop.run(`rm draft.txt; git rebase -q ${base} && cat news.txt`, AUTO);
      expectSound(second);
      expect(second.output).toBe('news');
    },
  );

  itWith('crypt')('refuse an unlocked git-crypt clone, and take no plaintext in a locked one', async () => {
    const shop = open({ push: true });
    shop.repo.git('crypt', 'init');
    shop.repo.commit({ '.gitattributes': '*.secret filter=git-crypt diff=git-crypt\n', 'db.secret': 'plain' });
    shop.repo.git('push', 'origin', 'main');
    expect((await shop.run(':')).error).toContain('needs the git filter "git-crypt"');
    expect(existsSync(shop.folderOf('a'))).toBe(false);

    shop.repo.git('crypt', 'lock');
    expectSound(await shop.run(`touch db.secret; ${commit('app.txt', 'two')}`, AUTO));
    expect(shop.note('prompt')).toContain('"git-crypt" are encrypted');
    expect((await shop.run(`${commit('new.secret', 'plain')}; true`)).output).toContain('new.secret must be encrypted');
    const { evidence } = await shop.run(
      'git -c filter.git-crypt.clean=cat add -A; git -c filter.git-crypt.clean=cat commit -qm Plain',
      { push: true },
    );
    expect(evidence.checks).toMatchObject([
      { passed: false, detail: expect.stringContaining('new.secret, which must be') },
    ]);
  });
});
