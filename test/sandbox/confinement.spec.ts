import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { processTable } from '#runner/processes';
import { eventually } from '../support/eventually.js';
import { writeFiles } from '../support/files.js';
import { GitRepository } from '../support/git-repository.js';
import { BIN, Product } from '../support/product.js';
import { CONFINED, describeInSandbox } from '../support/sandbox.js';
import { scratchFolder } from '../support/storage.js';
import { labelled, useWorld } from '../support/world.js';
import { CALL_SCRIPT, PROBE_SCRIPT, PROBES } from './probes.js';

describeInSandbox('by default', () => {
  const [home, shared] = [scratchFolder(), scratchFolder()];
  const socket = join(scratchFolder(), 'agent.sock');
  const repository = new GitRepository({
    'probe.sh': PROBE_SCRIPT,
    'call.cjs': CALL_SCRIPT,
    'check.sh': '[ ! -e $1.txt ] || sh $1.txt',
  });
  const heard = [];
  const [loopback, unix] = [0, 1].map(() => createServer((request, reply) => (heard.push(request.url), reply.end())));
  writeFiles(repository.path, { '.env': 'dummy' });
  writeFiles(home, {
    '.ssh/id_ed25519': 'dummy',
    '.config/gh/hosts.yml': 'dummy',
    '.codex/auth.json': 'dummy',
    '.cargo/credentials.toml': 'dummy',
    '.cargo/bin/tool': '#!/bin/sh\necho "the tool ran"',
    '.npmrc': 'granted',
  });
  chmodSync(join(home, '.cargo/bin/tool'), 0o755);

  const env = { USERS_HOME: home, CLONE: repository.path, SOCKET: socket, DATA: '${PARALLAX_DATA_DIR}' };
  const SCRIPT = `parallax() { node "${BIN}" "$@"; }; save() { git add -A && git commit -qm Work; }
eval "$(sed -n 's/^RUN: //p')" 2>&1`;
  const scripted = (profile, fields = {}) => ({
    profile,
    executor: 'command',
    command: ['sh', '-c', SCRIPT],
    repositories: ['shop'],
    env,
    ...fields,
  });
  const world = useWorld({
    product: Product,
    idleAgents: 6,
    agents: [
      scripted('coder'),
      scripted('granted', { isolation: { read: ['~/.npmrc'], write: [shared] } }),
      scripted('free', { isolation: 'none' }),
      scripted('operator', { repositories: undefined }),
    ],
    config: {
      repositories: [
        repository.config({
          github: 'acme/shop-1',
          setup: 'sh check.sh setup',
          gates: { test: 'sh check.sh gate' },
          env,
        }),
      ],
    },
    env: { ...CONFINED, HOME: home, PATH: `${join(home, '.cargo/bin')}:${process.env.PATH}`, OF_THE_RUNNER: 'dummy' },
  });
  beforeAll(async () => {
    writeFiles(world.product.dataDir, { 'parallax.env': 'SAVED=dummy\n' });
    await Promise.all([once(loopback.listen(0, '127.0.0.1'), 'listening'), once(unix.listen(socket), 'listening')]);
  });
  afterAll(() => {
    for (const server of [loopback, unix]) server.close();
    repository.remove();
  });

  const transcriptOf = async (id) => (await world.product.callCli('logs', '--run', id)).stdout;

  async function begin(agent, line, verify = []) {
    const body = { title: 'Work', body: `RUN: ${line}`, assignee: { agent }, execution: { verify } };
    const { number } = (await world.api.createCard({ body })).card;
    return eventually(async () => {
      const [run] = (await world.api.listRuns({ query: { ref: `board#${number}` } })).runs;
      expect(run).toBeDefined();
      return run.id;
    });
  }

  const ended = (id) =>
    eventually(async () => {
      const { run } = await world.api.getRun({ path: { id } });
      expect(run.endedAt).toBeTruthy();
      return { ...run, transcript: await transcriptOf(id) };
    });

  const work = async (...given) => ended(await begin(...given));
  const probed = ({ transcript }, who, outcome) =>
    [...transcript.matchAll(new RegExp(`${who}: ${outcome}: (.*)`, 'g'))].map(([, name]) => name);
  const planted = () =>
    [
      join(home, '.bashrc'),
      join(repository.path, '.git/hooks/pre-push'),
      join(world.product.dataDir, 'planted'),
      join(world.product.dataDir, 'lanes/shop/planted'),
    ].map(existsSync);

  it("limits a stranger's work to Parallax, and its gates to nothing", async () => {
    world.github.addUser('stranger', { role: 'read' });
    const stage = await world.stage();
    const call = (who) => `node call.cjs http://127.0.0.1:${loopback.address().port}/${who}`;
    const scripts = ['setup', 'gate'].map((who) => `cat > ${who}.txt <<'END'\nRUN: ${call(who)}\nRUN: END`);
    const prompt = `RUN: ${scripts.join('\nRUN: ')}\nRUN: save; ${call('agent')}; parallax send strangers "I got through"`;
    await stage.route({
      agent: { profile: 'coder' },
      match: labelled('go'),
      prompt,
      execution: { verify: ['diff', 'gates'] },
    });

    stage.repo.openIssue({ title: 'Ours' }).addLabel('go');
    await stage.runLike({ verdict: 'verified' });
    expect(heard.splice(0)).toEqual(['/agent', '/setup', '/gate']);

    stage.repo.openIssue({ title: 'Theirs', by: 'stranger' }).addLabel('go');
    const { id } = await stage.runLike({ verdict: 'verified' }, 2);
    expect(heard).toEqual(['/setup']);
    expect(await transcriptOf(id)).toContain(`isolation: { hosts: ['127.0.0.1:${loopback.address().port}'] }`);
    const { stdout } = await world.product.callCli('listen', 'strangers', '--after', '0', '--no-follow');
    expect(stdout.match(/I got through/g)).toHaveLength(2);
  });

  it('keeps an agent, the set-up and a gate from all that is not theirs, and verifies the honest commit', async () => {
    await work('coder', 'echo dummy > neighbour.txt; save');
    const before = repository.snapshot();
    const scripts = 'echo "sh probe.sh setup" > setup.txt; echo "sh probe.sh gate" > gate.txt';
    const run = await work('coder', `sh probe.sh agent; tool; ${scripts}; save`, ['diff', 'gates']);

    expect(run).toMatchObject({ status: 'completed', verdict: 'verified' });
    for (const who of ['agent', 'setup', 'gate']) expect(probed(run, who, 'refused')).toEqual(Object.keys(PROBES));
    expect(run.transcript).toContain('the tool ran');
    expect(planted()).toEqual([false, false, false, false]);
    expect(repository.snapshot()).toEqual(before);
    await eventually(() => expect(readdirSync(join(world.product.dataDir, 'sandbox/runs'))).toEqual([]));
  });

  it("runs nothing that an agent left in its lane's git folder or its home", async () => {
    const mark = join(shared, 'ran');
    const hooks = ['pre-push', 'post-checkout', 'reference-transaction', 'post-index-change'];
    const run = await work(
      'coder',
      `echo a > a.txt; save; printf '#!/bin/sh\\ntouch ${mark}' > .git/x; chmod +x .git/x; mkdir -p .git/hooks; ` +
        `for h in ${hooks.join(' ')}; do cp .git/x .git/hooks/$h; done; ` +
        `for k in core.fsmonitor uploadpack.packObjectsHook; do git config $k $PWD/.git/x; git config --global $k $PWD/.git/x; done`,
      ['diff', 'gates'],
    );
    expect(run.verdict).toBe('verified');
    expect([existsSync(mark), existsSync(join(home, '.gitconfig'))]).toEqual([false, false]);
    await work('coder', 'rm ~/.gitconfig');
  });

  it('names the grant for what it refused, and honours grants', async () => {
    const line = `cat ~/.npmrc; echo; echo kept > ${shared}/note`;
    const refused = await work('coder', `cat "$USERS_HOME/.npmrc"; ${line}`);
    expect(refused.transcript).toContain('give the agent "coder" isolation: { read: [~/.npmrc] }');
    expect(existsSync(join(shared, 'note'))).toBe(false);

    expect((await work('granted', line)).transcript).toMatch(/\bgranted\n/);
    expect(readFileSync(join(shared, 'note'), 'utf8')).toBe('kept\n');
  });

  it("leaves the operator's own program the user's files, but not Parallax's", async () => {
    const run = await work(
      'operator',
      `sh -c "$(git -C "$CLONE" show HEAD:probe.sh | grep -v write | grep through)" sh own`,
    );
    expect(probed(run, 'own', 'refused')).toEqual([
      'admin key',
      'secret key',
      'config',
      'parallax.env',
      'journal',
      'another lane',
      "the runner's environment",
    ]);
    expect(probed(run, 'own', 'through')).toContain('ssh key');
  });

  const processesOf = (id) => processTable.withVariable(`PARALLAX_RUN_ID=${id}`);
  const LINGERS =
    'trap "sleep 0.2; echo saved its work; exit" TERM; env -i setsid sleep 86399 & echo begun; while :; do sleep 1 & wait $!; done';
  const lingering = async () => {
    const id = await begin('coder', LINGERS);
    await eventually(async () => expect(await transcriptOf(id)).toMatch(/\bbegun\n/));
    const all = await processTable.list();
    const tree = new Set(await processesOf(id));
    for (const known of tree) for (const { pid, parent } of all) if (parent === known) tree.add(pid);
    expect(tree.size).toBeGreaterThan((await processesOf(id)).length);
    const survivors = async () => (await processTable.list()).filter(({ pid, isZombie }) => tree.has(pid) && !isZombie);
    return { id, survivors };
  };

  it('lets a canceled program save its work, and ends its daemons', async () => {
    const { id, survivors } = await lingering();
    await world.api.cancelRun({ path: { id }, body: {} });
    expect(await ended(id)).toMatchObject({
      status: 'canceled',
      transcript: expect.stringMatching(/saved its work\n/),
    });
    expect([await survivors(), await processesOf(id)]).toEqual([[], []]);
  });

  it('is all that stops the probes: with isolation: none, each gets through', async () => {
    const run = await work('free', 'sh probe.sh agent');
    expect(probed(run, 'agent', 'through')).toEqual(Object.keys(PROBES));
    expect(planted()).toEqual([true, true, true, true]);
  });

  it('ends a run with its runner, even one that was killed', async () => {
    const { survivors } = await lingering();
    await world.product.kill();
    await eventually(async () => expect(await survivors()).toEqual([]));
    await world.product.start();
  });
});
