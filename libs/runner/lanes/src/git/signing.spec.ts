import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { faultsIn } from '#rules';
import { startConfined, workConfined } from '../../../../../test/support/confined-workshop.js';
import { hasSandbox } from '../../../../../test/support/sandbox.js';
import { commit, failedChecks, useWorkshop } from '../../../../../test/support/workshop.js';

const open = useWorkshop();
const PUSH = { verify: ['diff'], push: true };

const hasKeygen = !spawnSync('ssh-keygen', ['-?']).error;
if (!hasKeygen) process.stderr.write('Skipped the tests of signing: ssh-keygen is not installed.\n');

/** An ECDSA signature differs each time, as one by GPG does. */
function openSigning() {
  const shop = open({ push: true });
  const [key, signers] = ['key', 'signers'].map((name) => join(shop.repo.folder, name));
  execFileSync('ssh-keygen', ['-q', '-t', 'ecdsa', '-N', '', '-f', key]);
  writeFileSync(signers, `grace@example.com ${readFileSync(`${key}.pub`, 'utf8')}`);
  const settings = {
    'user.name': 'Grace',
    'user.email': 'grace@example.com',
    'user.signingKey': key,
    'gpg.format': 'ssh',
    'gpg.ssh.allowedSignersFile': signers,
    'commit.gpgSign': 'true',
  };
  for (const [name, value] of Object.entries(settings)) shop.repo.git('config', name, value);
  return { shop, key };
}

const signatures = ({ repo }, { evidence: { lane } }) =>
  repo.git('log', '--format=%G? %ce %s', '--topo-order', `${lane.base}..${lane.commit}`).split('\n');

(hasKeygen ? describe : describe.skip)('a clone that signs its commits', () => {
  it('has them signed without the agent seeing the key, also after a rebase', async () => {
    const { shop, key } = openSigning();
    const script = `cat '${key}' > "$NOTES/key"; ${commit('a.txt', 'a')}; echo Committed $(git rev-parse HEAD)`;
    const first = await workConfined(shop, script, { verify: ['auto'], push: true });
    expect([faultsIn(first.evidence), first.evidence.claims]).toMatchObject([[], [{ verdict: 'confirmed' }]]);
    expect(signatures(shop, first)).toEqual(['G grace@example.com Write a.txt']);
    expect(first.evidence.lane.commit).toBe(shop.repo.remoteGit('rev-parse', 'parallax/a'));
    if (hasSandbox) expect(shop.note('key')).toBe('');

    shop.repo.pushFromElsewhere({ 'new.txt': 'new' });
    expect(failedChecks(await shop.work('true', { ...PUSH, mustAdvance: true }))).toEqual(['changed']);
    const second = await shop.work(commit('b.txt', 'b'), PUSH);
    expect(signatures(shop, second)).toEqual(['G grace@example.com Write b.txt', 'G grace@example.com Write a.txt']);
    expect(second.evidence.lane.commit).toBe(shop.repo.remoteGit('rev-parse', 'parallax/a'));
  });

  it("leaves other people's commits unsigned, and uncommitted files in the lane", async () => {
    const { shop } = openSigning();
    shop.repo.pushFromElsewhere({ 'theirs.txt': 'x' }, 'refs/heads/parallax/a');
    const borrowed = 'git commit -q --allow-empty --author="Bob <bob@example.com>" -m Borrowed';
    const result = await shop.work(`${commit('a.txt', 'a')}; ${borrowed}; echo draft > a.txt`, { push: true });
    expect(signatures(shop, result).map((line) => line.replace(/ \S+/, ''))).toEqual([
      'N Borrowed',
      'G Write a.txt',
      'N Change from elsewhere',
    ]);
    expect((await shop.work('git status --short')).output).toBe(' M a.txt');
  });

  it("signs the merge of parents once, and an integration's copies and merges", async () => {
    const { shop } = openSigning();
    const parents = [await shop.resultOf('a', commit('a.txt', 'a')), await shop.resultOf('b', commit('b.txt', 'b'))];
    const child = await shop.resultOf('child', commit('c.txt', 'c'), { parents });
    expect(shop.repo.git('log', '-1', '--format=%G?', child.base)).toBe('G');
    expect(await shop.resultOf('child', 'true', { parents })).toEqual(child);

    shop.repo.pushFromElsewhere({ 'new.txt': 'new' });
    const merged = await shop.work('true', { key: 'integration', integration: { lanes: parents } });
    expect(signatures(shop, merged).map((line) => line[0])).toEqual(['G', 'G', 'G', 'G']);
  });

  it('hides a key that lies outside the hidden folders', async () => {
    const { shop } = openSigning();
    // Any file that a sandbox shows can stand in for the key.
    const file = realpathSync('/bin/ls');
    shop.repo.git('config', 'user.signingKey', `${file}.pub`);
    const run = startConfined(shop, 'true');
    await run.outcome;
    const subject = { runId: 'run', role: 'agent', name: 'coder', config: {}, env: {} };
    expect(run.isolation.confinementOf(subject).hidden).toContain(file);
  });

  it('fails before the agent when the key cannot sign', async () => {
    const { shop, key } = openSigning();
    rmSync(key);
    expect([await shop.work('true'), shop.note('prompt')]).toEqual([
      { status: 'failed', error: expect.stringMatching(/cannot sign with its key: .*key/) },
      undefined,
    ]);
  });
});
