import { DIRECT_CLIENT } from '#sources/port';
import { describeForge } from '../sources/forge-conformance.js';
import { eventually } from '../support/eventually.js';
import { describeWithGitea } from '../support/gitea.js';
import { realGitea } from './gitea-driver.js';

describeWithGitea('a real Gitea', () => {
  describeForge('Gitea', realGitea);

  describe("what Gitea's API does not say", () => {
    let driver, repo, code, forge;
    beforeEach(async () => {
      driver = await realGitea();
      ({ repo } = driver);
      ({ code, forge } = driver.connect(DIRECT_CLIENT));
    });
    afterEach(() => driver.dispose());

    async function open(branch, files, more = {}) {
      const headSha = await repo.push(branch, files, { by: 'parallax' });
      const { number } = await code.openPullRequest({ branch, base: 'main', title: branch, body: '', ...more });
      return { number, headSha, baseBranch: 'main' };
    }

    it('tells whether a draft conflicts, where changes that only touch do', async () => {
      await repo.push('main', { 'a.txt': '1\n2\n3\n4\n' });
      const touching = await open('touching', { 'a.txt': '1\ntwo\n3\n4\n' }, { isDraft: true });
      const apart = await open('apart', { 'a.txt': '1\n2\nthree\n4\n' }, { isDraft: true });
      await repo.push('main', { 'a.txt': 'one\n2\n3\n4\n' });
      const summaries = await forge.summaries([touching.number, apart.number]);
      expect([...summaries.values()].map(({ mergeability }) => mergeability)).toEqual(['conflicting', 'clean']);
      expect([await forge.updateBranch(touching), await forge.updateBranch(apart)]).toEqual([
        { outcome: 'conflict' },
        { outcome: 'started' },
      ]);
    });

    it("follows a thread's line, keeps two threads on one line apart, and submits nobody's draft", async () => {
      const { number } = await open('fix', { 'a.txt': '1\n2\n' });
      for (const by of ['ada', 'bob'])
        await repo.review(number, { by, verdict: 'commented', comments: [{ path: 'a.txt', line: 2, body: by }] });
      await repo.push('fix', { 'a.txt': '0\n1\n2\n' }, { by: 'parallax' });
      const [first, second] = (await forge.snapshot(number)).threads;
      await forge.replyToThread(number, first.id, { key: 'round', markdown: 'To ada.' });
      await repo.review(number, {
        by: 'parallax',
        body: 'Private.',
        comments: [{ path: 'a.txt', line: 1, body: 'Hm.' }],
      });
      for (let attempt = 0; attempt < 2; attempt++)
        await forge.replyToThread(number, second.id, { key: 'round', markdown: 'To bob.' });

      expect(await forge.snapshot(number)).toMatchObject({
        threads: ['ada', 'bob'].map((name) => ({
          line: 3,
          isOutdated: false,
          comments: [{ body: name }, { body: `To ${name}.`, ownKey: 'round' }],
        })),
        reviews: [{ author: 'ada' }, { author: 'bob' }],
        comments: [],
      });
    });

    it('reads globs of required checks, a whole rule as an administrator, and the head of a merged pull request', async () => {
      await repo.grant('parallax', 'admin');
      await repo.call('PATCH', '', { allow_merge_commits: false });
      await driver.protect('main', { checks: ['CI / * (pull_request)', '{lint,format}'] });
      const pull = await open('fix', { 'a.txt': 'a\n' });
      await repo.report(pull.headSha, { name: 'CI / unit/fast (pull_request)', status: 'passed' });
      expect(await forge.snapshot(pull.number)).toMatchObject({
        requiredChecks: ['CI / unit/fast (pull_request)', '{lint,format}'],
        missingChecks: ['{lint,format}'],
        mustBeUpToDate: false,
      });
      await eventually(async () =>
        expect(await forge.merge(pull)).toEqual({
          outcome: 'refused',
          reason: expect.stringContaining('status checks'),
        }),
      );

      await repo.report(pull.headSha, { name: 'format', status: 'passed' });
      await eventually(async () => expect(await forge.merge(pull)).toMatchObject({ outcome: 'merged' }));
      await repo.push('fix', { 'b.txt': 'b\n' });
      expect(await code.pullRequest(pull.number)).toMatchObject({ state: 'merged', headSha: pull.headSha });
      expect([await code.hasCommit(pull.headSha.slice(0, 8)), await code.hasCommit('0123abc')]).toEqual([true, false]);
      expect(await code.pullRequest(99)).toBeNull();
    });
  });
});
