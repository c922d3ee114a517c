import { DIRECT_CLIENT } from '#sources/port';
import { eventually } from '../support/eventually.js';
import type { ForgeDriver } from './forge-driver.js';

/** A whole image of one pixel. */
export const GIF = Buffer.from('47494638396101000100800000000000ffffff2c00000000010001000002024401003b', 'hex');

const lines = (...changed) =>
  `${['one', 'two', 'three', 'four', 'five', 'six'].map((line, index) => changed[index] ?? line).join('\n')}\n`;

/** The guarantees of the forge port. `start` makes a new repository for each test, whose requests all go through `send`. */
export function describeForge(name: string, start: () => Promise<ForgeDriver> | ForgeDriver, send = fetch) {
  let driver: ForgeDriver, code, forge, discussions;
  let losing: 'no' | 'the next write' | 'this request';

  const client = {
    ...DIRECT_CLIENT,
    send({ isWrite, signal }, request) {
      if (isWrite && losing === 'the next write') losing = 'this request';
      return request(signal);
    },
    async fetch(url, init) {
      const response = await send(url, init);
      if (losing !== 'this request') return response;
      losing = 'no';
      await response.arrayBuffer();
      throw new Error('The reply was lost.');
    },
  };

  /** The first attempt reaches the forge and loses its reply. Returns what the repeat gives. */
  async function afterLostReply(write) {
    losing = 'the next write';
    await expect(write()).rejects.toMatchObject({ kind: 'transient' });
    return write();
  }

  async function open(branch, files, { base = 'main', ...more } = {}) {
    const headSha = await driver.push(branch, files, { by: 'parallax', from: base });
    const { number } = await code.openPullRequest({ branch, base, title: branch, body: 'Why.', ...more });
    return { number, headSha, baseBranch: base };
  }

  const shows = ({ number }, expected) =>
    eventually(async () => {
      const snapshot = await forge.snapshot(number);
      expect(snapshot).toMatchObject(expected);
      return snapshot;
    });

  /** Asks again while the forge has not decided. */
  const merge = (pull) =>
    eventually(async () => {
      const result = await forge.merge(pull);
      expect(result.outcome).not.toBe('undecided');
      return result;
    });

  const review = async ({ number }, fields) => (await driver.draftReview(number, fields)).submit();
  const REMARK = { by: 'ada', verdict: 'commented', comments: [{ path: 'a.txt', line: 2, body: 'Rename this.' }] };

  describe(`the forge port on ${name}`, () => {
    beforeEach(async () => {
      losing = 'no';
      driver = await start();
      ({ code, forge, discussions } = driver.connect(client));
    });
    afterEach(() => driver.dispose());

    describe('reading', () => {
      it('gives the whole pull request, with who pushed each commit whatever it claims', async () => {
        const kept = { 'old.txt': lines('moved'), 'gone.txt': 'bye\n', 'a.txt': lines() };
        const start = await driver.push('main', kept, { by: 'ada' });
        const changes = {
          'old.txt': null,
          'new.txt': lines('moved'),
          'gone.txt': null,
          'a.txt': lines('ONE'),
          'b.txt': 'b\n',
        };
        const pull = await open('lane/cart', changes);
        const second = await driver.push('lane/cart', { 'b.txt': 'c\n' }, { by: 'bob', author: 'parallax' });
        const baseSha = await driver.push('main', { 'other.txt': 'x\n' }, { by: 'ada' });

        const { files } = await shows(pull, {
          state: 'open',
          title: 'lane/cart',
          body: 'Why.',
          author: 'parallax',
          isDraft: false,
          headBranch: 'lane/cart',
          headSha: second,
          headTip: second,
          baseBranch: 'main',
          baseSha,
          behindBy: 1,
          mergeability: 'clean',
          isFork: false,
          mayPush: true,
          isTruncated: false,
          merge: null,
          commits: [
            { sha: pull.headSha, parents: [start], pushedBy: 'parallax' },
            { sha: second, parents: [pull.headSha], claimedAuthor: 'parallax', pushedBy: 'bob' },
          ],
        });
        expect(files.toSorted((a, b) => a.path.localeCompare(b.path))).toMatchObject([
          {
            path: 'a.txt',
            status: 'modified',
            additions: 1,
            deletions: 1,
            patch: expect.stringContaining('-one\n+ONE'),
          },
          { path: 'b.txt', status: 'added' },
          { path: 'gone.txt', status: 'removed' },
          { path: 'new.txt', status: 'renamed', previousPath: 'old.txt' },
        ]);
        expect([await forge.branchTip('lane/cart'), await forge.branchTip('lane')]).toEqual([second, null]);
      });

      it('finds no pull request behind an unknown number or an issue', async () => {
        const issue = await driver.openIssue({ title: 'Bug', by: 'ada' });
        const { number } = await open('fix', { 'a.txt': 'a\n' });
        expect([await forge.snapshot(issue), await forge.snapshot(999)]).toEqual([null, null]);
        expect([...(await forge.summaries([issue, number, 999])).keys()]).toEqual([number]);
      });

      it.each([true, false])("says whether a fork's branch may be pushed to: %s", async (maintainersMayPush) => {
        const number = await driver.openFromFork({ files: { 'a.txt': 'a\n' }, by: 'eve', maintainersMayPush });
        await shows({ number }, { author: 'eve', isFork: true, mayPush: maintainersMayPush });
      });

      it('tells a conflict from another change to the same file', async () => {
        await driver.push('main', { 'a.txt': lines() }, { by: 'ada' });
        const first = await open('first', { 'a.txt': lines('mine') });
        const last = await open('last', { 'a.txt': lines().replace('six', 'mine') });
        const baseSha = await driver.push('main', { 'a.txt': lines('theirs') }, { by: 'ada' });

        await shows(first, { baseSha, mergeability: 'conflicting' });
        await shows(last, { baseSha, mergeability: 'clean' });
        expect((await forge.summaries([first.number])).get(first.number)).toMatchObject({
          baseSha,
          mergeability: 'conflicting',
        });
        expect(await forge.updateBranch(first)).toEqual({ outcome: 'conflict' });
        expect((await merge(first)).outcome).toBe('refused');
        expect((await merge(last)).outcome).toBe('merged');
        expect(await driver.fileAt('main', 'a.txt')).toBe(lines('theirs').replace('six', 'mine'));
      });

      it('shows a review only once it is submitted, with its commit and its threads', async () => {
        const pull = await open('fix', { 'a.txt': lines() }, { reviewers: ['ada'] });
        await driver.draftReview(pull.number, { ...REMARK, by: 'parallax' });
        const draft = await driver.draftReview(pull.number, {
          ...REMARK,
          verdict: 'changes-requested',
          body: 'Almost.',
        });
        expect(await forge.snapshot(pull.number)).toMatchObject({
          reviews: [],
          threads: [],
          requestedReviewers: ['ada'],
        });

        await draft.submit();
        const { reviews, threads } = await shows(pull, {
          requestedReviewers: [],
          reviews: [
            { author: 'ada', isBot: false, verdict: 'changes-requested', body: 'Almost.', commitSha: pull.headSha },
          ],
          threads: [
            { path: 'a.txt', line: 2, hunk: expect.stringMatching(/two$/), isResolved: false, isOutdated: false },
          ],
        });
        expect(threads[0].comments).toMatchObject([{ author: 'ada', body: 'Rename this.', reviewId: reviews[0].id }]);
        for (const { updatedAt } of [reviews[0], threads[0].comments[0]])
          expect(updatedAt.getTime()).toBeGreaterThan(0);

        const headSha = await driver.push('fix', { 'a.txt': lines('one', 'renamed') }, { by: 'parallax' });
        await shows(pull, {
          headSha,
          reviews: [{ commitSha: pull.headSha }],
          threads: [{ id: threads[0].id, line: 2, isOutdated: true, isResolved: false }],
        });
      });

      it('names a required check that is absent, and takes a restarted one for pending', async () => {
        await driver.protect('main', { checks: ['test', 'lint'] });
        const pull = await open('fix', { 'a.txt': 'a\n' });
        await driver.check(pull.headSha, { name: 'test', status: 'passed' });
        const { checks, requiredChecks } = await shows(pull, {
          checks: { checks: [{ name: 'test', status: 'passed' }], unreadable: [] },
          missingChecks: ['lint'],
        });
        expect(requiredChecks.toSorted()).toEqual(['lint', 'test']);

        await driver.check(pull.headSha, { name: 'test', status: 'pending' });
        const restarted = await shows(pull, { checks: { checks: [{ name: 'test', status: 'pending' }] } });
        expect(restarted.checks.checks[0].id).not.toBe(checks.checks[0].id);
      });

      it("reads the checks of a base's commit, and what a failed one said", async () => {
        const sha = await driver.push('main', { 'a.txt': 'a\n' }, { by: 'ada' });
        await driver.check(sha, { name: 'test', status: 'failed', log: 'expected 2, got 3' });
        const { checks } = await forge.checksOf(await forge.branchTip('main'));
        expect(checks).toMatchObject([{ name: 'test', status: 'failed' }]);
        expect(await forge.checkLog(checks[0])).toEqual({
          text: expect.stringContaining('expected 2, got 3'),
          isCut: false,
        });
      });
    });

    describe('noticing', () => {
      const ACTS = {
        'a comment': ({ number }) => driver.comment(number, 'Hello.', 'bob'),
        'a review': (pull) => review(pull, { by: 'bob', verdict: 'approved' }),
        'a reply': ({ number }) => driver.reply(number, 'a.txt', 'Agreed.', 'bob'),
        'a resolved thread': ({ number }) => driver.resolve?.(number, 'a.txt', 'ada'),
        'a check that starts': ({ headSha }) => driver.check(headSha, { name: 'test', status: 'pending' }),
        'a check that fails': ({ headSha }) => driver.check(headSha, { name: 'test', status: 'failed' }),
        'a second failure': ({ headSha }) => driver.check(headSha, { name: 'lint', status: 'failed' }),
        'a push': () => driver.push('busy', { 'b.txt': 'b\n' }, { by: 'bob' }),
        'a closing': ({ number }) => driver.close(number, 'ada'),
      };

      it('changes the fingerprint of only the pull request that something happened to, and hints at it', async () => {
        const [busy, quiet] = [await open('busy', { 'a.txt': lines() }), await open('quiet', { 'c.txt': 'c\n' })];
        await review(busy, REMARK);
        const fingerprints = async () => {
          await driver.settle();
          const summaries = await forge.summaries([busy.number, quiet.number]);
          return [busy, quiet].map(({ number }) => summaries.get(number).fingerprint);
        };
        const isAboutBusy = ({ pulls, branches, commits }) =>
          pulls.includes(busy.number) || branches.includes('busy') || commits.includes(busy.headSha);

        let before = await fingerprints();
        expect((await forge.snapshot(busy.number)).fingerprint).toBe(before[0]);
        for (const [what, act] of Object.entries(ACTS)) {
          if (what === 'a resolved thread' && !driver.resolve) continue;
          await driver.takeHints();
          await act(busy);
          const after = await fingerprints();
          expect([after[0] !== before[0], after[1] !== before[1]], what).toEqual([true, false]);
          await eventually(async () => expect((await driver.takeHints()).some(isAboutBusy), what).toBe(true));
          before = after;
        }
      });

      it('shows a moved base beside the fingerprint, and hints at the branch', async () => {
        const { number } = await open('quiet', { 'a.txt': 'a\n' });
        await driver.settle();
        const { fingerprint } = (await forge.summaries([number])).get(number);
        await driver.takeHints();
        const baseSha = await driver.push('main', { 'b.txt': 'b\n' }, { by: 'ada' });
        await driver.settle();
        expect((await forge.summaries([number])).get(number)).toEqual({ fingerprint, baseSha, mergeability: 'clean' });
        await eventually(async () =>
          expect((await driver.takeHints()).flatMap(({ branches }) => branches)).toContain('main'),
        );
      });
    });

    describe('writing, with the first reply lost', () => {
      it('opens one draft with its labels and reviewers, edits it and marks it ready', async () => {
        await driver.push('fix', { 'a.txt': 'a\n' }, { by: 'parallax' });
        const wanted = {
          branch: 'fix',
          base: 'main',
          title: 'Fix',
          body: '',
          isDraft: true,
          labels: ['bot'],
          reviewers: ['ada', 'parallax'],
        };
        const pull = await afterLostReply(() => code.openPullRequest(wanted));
        await shows(pull, { title: 'Fix', isDraft: true, labels: ['bot'], requestedReviewers: ['ada'] });
        expect(await forge.pullsInto('main')).toEqual([pull.number]);
        expect((await merge({ ...pull, baseBranch: 'main' })).outcome).toBe('refused');

        await driver.removeLabel(pull.number, 'bot', 'ada');
        await review(pull, { by: 'ada', verdict: 'approved' });
        await code.openPullRequest(wanted);
        await afterLostReply(() => forge.edit(pull.number, { title: 'Mend the cart', body: 'Because.' }));
        await shows(pull, {
          title: 'Mend the cart',
          body: 'Because.',
          isDraft: true,
          labels: [],
          requestedReviewers: [],
        });
        await afterLostReply(() => forge.markReady(pull.number));
        await shows(pull, { title: 'Mend the cart', isDraft: false });
      });

      it('replies once for each key, resolves the thread and asks for the review again', async () => {
        const pull = await open('fix', { 'a.txt': lines() });
        await review(pull, REMARK);
        const [{ id }] = (await shows(pull, { threads: [{}] })).threads;
        await afterLostReply(() => forge.replyToThread(pull.number, id, { key: 'round-1', markdown: 'Done.' }));
        await forge.replyToThread(pull.number, id, { key: 'round-2', markdown: 'Done again.' });
        if (forge.resolveThread) await afterLostReply(() => forge.resolveThread(pull.number, id));
        const asked = await afterLostReply(() => forge.requestReviewers(pull.number, ['ada', 'parallax', 'nobody']));

        expect(asked).toEqual({ refused: ['parallax', 'nobody'] });
        const comments = [
          { author: 'ada', ownKey: null },
          { author: 'parallax', ownKey: 'round-1', body: 'Done.' },
          { author: 'parallax', ownKey: 'round-2', body: 'Done again.' },
        ];
        await shows(pull, {
          threads: [{ isResolved: !!forge.resolveThread, comments }],
          reviews: [{ author: 'ada' }],
          requestedReviewers: ['ada'],
        });
      });

      it("keeps one status comment, and is not misled by a stranger's copy of its mark", async () => {
        const [other, pull] = [await open('other', { 'b.txt': 'b\n' }), await open('fix', { 'a.txt': 'a\n' })];
        const set = ({ number }, markdown) => forge.setComment(number, { key: 'status', markdown });
        await set(other, 'All is green.');
        const [{ body: copy }] = await driver.comments(other.number);
        await driver.comment(pull.number, copy, 'eve');

        await afterLostReply(() => set(pull, 'Waiting for checks.'));
        await afterLostReply(() => set(pull, 'Waiting for a review.'));
        await shows(pull, {
          comments: [
            { author: 'eve', ownKey: null, body: copy },
            { author: 'parallax', ownKey: 'status', body: 'Waiting for a review.' },
          ],
        });
      });

      it('runs a failed check again, once', async ({ skip }) => {
        skip(!forge.rerunCheck, 'This forge cannot run a check again.');
        const pull = await open('fix', { 'a.txt': 'a\n' });
        await driver.check(pull.headSha, { name: 'test', status: 'failed' });
        const [failed] = (await shows(pull, { checks: { checks: [{ canRerun: true }] } })).checks.checks;
        expect(await afterLostReply(() => forge.rerunCheck(failed))).toEqual({ outcome: 'started' });
        await shows(pull, { checks: { checks: [{ status: 'pending' }] } });

        await driver.check(pull.headSha, { name: 'test', status: 'failed' });
        await forge.rerunCheck(failed);
        const [second] = (await forge.checksOf(pull.headSha)).checks;
        expect([second.status, second.id === failed.id]).toEqual(['failed', false]);
      });

      it('updates a branch once, and only from the head that was judged', async () => {
        const pull = await open('fix', { 'a.txt': 'a\n' });
        expect(await forge.updateBranch(pull)).toEqual({ outcome: 'up-to-date' });
        const baseSha = await driver.push('main', { 'b.txt': 'b\n' }, { by: 'ada' });
        await shows(pull, { baseSha, mergeability: 'clean' });
        await afterLostReply(() => forge.updateBranch(pull));
        const commits = [{ sha: pull.headSha }, { parents: [pull.headSha, baseSha], pushedBy: 'parallax' }];
        const { headSha } = await shows(pull, { behindBy: 0, commits });

        await driver.push('main', { 'c.txt': 'c\n' }, { by: 'ada' });
        expect(await forge.updateBranch(pull)).toEqual({ outcome: 'head-moved' });
        expect([await forge.branchTip('fix'), await driver.fileAt('fix', 'b.txt')]).toEqual([headSha, 'b\n']);
      });

      it('merges once, and only the head and the base that were judged', async () => {
        const judged = await open('fix', { 'a.txt': 'a\n' });
        const pull = { ...judged, headSha: await driver.push('fix', { 'a.txt': 'b\n' }, { by: 'bob' }) };
        await shows(pull, { headSha: pull.headSha, mergeability: 'clean' });
        expect(await merge(judged)).toEqual({ outcome: 'head-moved' });
        expect(await merge({ ...pull, baseBranch: 'release' })).toEqual({ outcome: 'head-moved' });
        expect(await driver.fileAt('main', 'a.txt')).toBeUndefined();

        const result = await afterLostReply(() => forge.merge(pull));
        const sha = await forge.branchTip('main');
        expect([result, await driver.fileAt('main', 'a.txt')]).toEqual([{ outcome: 'merged', sha }, 'b\n']);
        await shows(pull, { state: 'merged', merge: { sha, by: 'parallax' }, files: [{ path: 'a.txt' }] });
        expect(await merge(judged)).toEqual({ outcome: 'head-moved' });
      });

      it('deletes a branch only at its known tip, and only once no open pull request needs it', async () => {
        const parent = await open('lane/parent', { 'a.txt': 'a\n' });
        const remove = (sha = parent.headSha) => forge.deleteBranch('lane/parent', sha);
        expect(await remove()).toBe('in-use');
        const child = await open('lane/child', { 'b.txt': 'b\n' }, { base: 'lane/parent' });
        expect((await merge(parent)).outcome).toBe('merged');
        expect([await remove(), await forge.pullsInto('lane/parent')]).toEqual(['in-use', [child.number]]);
        await afterLostReply(() => forge.edit(child.number, { base: 'main' }));

        expect(await remove(child.headSha)).toBe('moved');
        expect([await afterLostReply(remove), await forge.branchTip('lane/parent')]).toEqual(['deleted', null]);
        await shows(child, { state: 'open', baseBranch: 'main' });
        await shows(parent, { state: 'merged', headTip: null, mayPush: false });
      });

      it('opens one pull request that undoes a merge, and keeps what came after', async ({ skip }) => {
        skip(!forge.openRevert, 'This forge cannot open a revert.');
        const pull = await open('fix', { 'a.txt': 'a\n' });
        await merge(pull);
        await driver.push('main', { 'later.txt': 'x\n' }, { by: 'ada' });
        const revert = await afterLostReply(() =>
          forge.openRevert(pull.number, { title: 'Undo', body: 'It broke main.' }),
        );
        expect(await forge.pullsInto('main')).toEqual([revert.number]);
        await shows(revert, { title: 'Undo', files: [{ path: 'a.txt', status: 'removed' }] });
      });
    });

    it("refuses a merge until the base's protection is met, and a closed pull request's", async () => {
      await driver.protect('main', { checks: ['test'], approvals: 1, upToDate: true });
      const [first, second] = [await open('first', { 'a.txt': 'a\n' }), await open('second', { 'b.txt': 'b\n' })];
      const refusal = { outcome: 'refused', reason: expect.stringMatching(/\w/) };
      expect(await merge(first)).toEqual(refusal);
      for (const { headSha } of [first, second]) await driver.check(headSha, { name: 'test', status: 'passed' });
      await shows(first, { missingChecks: [], lacksApprovals: true });
      expect(await merge(first)).toEqual(refusal);

      for (const pull of [first, second]) await review(pull, { by: 'ada', verdict: 'approved' });
      await shows(first, { lacksApprovals: false });
      expect((await merge(first)).outcome).toBe('merged');
      await shows(second, { mergeability: 'clean', mustBeUpToDate: true, behindBy: 2 });
      expect(await merge(second)).toEqual(refusal);
      await driver.close(second.number, 'ada');
      expect(await merge(second)).toEqual(refusal);
      expect(await forge.missingPermissions({ merges: true })).toEqual([]);
    });

    it("reads an issue's discussion, and fetches its private images and no others", async () => {
      const number = await driver.openIssue({ title: 'Bug', body: 'See below.', by: 'ada' });
      const url = await driver.attach(number, GIF);
      await driver.comment(number, `Like this: ![the cart](${url})`, 'bob');
      await driver.comment(number, `![mine](${url.replace(/(:\/\/[^/]+).*/, '$1/api/private.gif')})`, 'eve');

      const { comments, omittedComments } = await discussions.read(driver.keyOf(number), []);
      expect([omittedComments, comments]).toMatchObject([
        0,
        [
          { author: 'bob', isBot: false, createdAt: expect.any(Date), ownKey: null, images: [{ url }] },
          { author: 'eve' },
        ],
      ]);
      expect(await discussions.fetchImages(comments.flatMap(({ images }) => images))).toEqual({
        images: [{ url, mediaType: 'image/gif', bytes: GIF }],
        skipped: [{ url: expect.stringContaining('private.gif'), reason: expect.stringContaining('own file storage') }],
      });
      expect(await discussions.read(driver.keyOf(999), [])).toBeNull();
    });
  });
}
