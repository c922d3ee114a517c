import { randomUUID } from 'node:crypto';
import { descriptionOf } from '#descriptions';
import type { SourceDriver, SourceServer, Staging } from './source-driver.js';
import { Watcher } from './watcher.js';

/** Longer than any adapter's overlap between polls, which would otherwise hide what a cursor has missed. */
const A_WHILE = 600;
const A_DAY = 86_400;

/** How often a case is played in the hope that it fits into one second of the server's clock. */
const TRIES = 20;

/** An adapter may go back a page after each closing, so closings without end would make a poll without end. */
const MOST_CLOSINGS = 5;

const secondOf = (time) => Math.floor(time.getTime() / 1000);
const numbered = (word, count) => Array.from({ length: count }, (_, index) => `${word}-${index + 1}`);
const aComment = (isRepeat = false, id = randomUUID()) => ({ id, markdown: 'Done.', isRepeat });
const labelOf = (id) => `ours:${id}`;
const addressOf = ({ key, item }) => ({ key, kind: item.kind });

async function inTurn(entries, act) {
  const results = [];
  for (const entry of entries) results.push(await act(entry));
  return results;
}

/** The guarantees of the source port. Which cases apply follows from the source's description. */
export function describeSource(server: SourceServer) {
  const { name, trust, writes, triggers, api, code } = descriptionOf(server.provider);
  const pastOnePage = server.pageSize + 10;
  let running, driver: SourceDriver, watcher: Watcher, signal: AbortSignal;

  // Each of these is the reason for skipping a case that needs it, or is false.
  const staging = (what: Staging) => server.cannot?.[what];
  const writing = (kind) => !writes.includes(kind) && `${name} has no write "${kind}"`;
  const comments = !triggers.includes('comment') && `${name} has no trigger for comments`;
  const roles = trust.who === 'everyone' && trust.because;
  const pulls = !code && `${name} has no pull requests`;
  const http = !api && `${name} has no API`;

  function itNeeding(needs, title, test) {
    const reason = needs.find(Boolean);
    return reason ? it.skip(`${title} (skipped: ${reason})`, test) : it(title, test);
  }

  /** Opens an item, and polls until its news is old. */
  async function watched(title = 'Work', by = undefined) {
    const handle = await driver.open(title, by);
    await watcher.poll();
    await driver.letTimePass(A_WHILE);
    await watcher.poll();
    return { handle, key: watcher.find(handle).key };
  }

  /** `play` asserts what must hold at any speed, and returns the server's times of its first and last change. */
  async function withinOneSecond({ skip }, play) {
    for (let tries = 0; tries < TRIES; tries++) {
      const [first, last] = await play();
      if (secondOf(first) === secondOf(last)) return;
    }
    skip('This machine was too slow to make the changes within one second.');
  }

  /** Loses the reply to each of the write's requests in turn, on a new item each time, and then repeats the write. */
  async function losingEachReply({ prepare = undefined, write, check }) {
    for (let answered = 0; ; answered++) {
      const { handle, key } = await watched(`Loses reply ${answered + 1}`);
      const attempt = { handle, key, id: randomUUID() };
      await prepare?.(attempt);
      watcher.repliesLeft = answered;
      const [first] = await Promise.allSettled([write({ ...attempt, isRepeat: false })]);
      const wasLost = watcher.repliesLeft < 0;
      watcher.repliesLeft = Infinity;
      if (!wasLost) {
        expect([answered > 0, first.reason]).toEqual([true, undefined]);
        return check(attempt, first.value, await driver.stored(handle));
      }
      expect(first.reason).toMatchObject({ kind: 'transient' });
      watcher.connect();
      const result = await write({ ...attempt, isRepeat: true });
      await check(attempt, result, await driver.stored(handle));
    }
  }

  const title = `the source port, on ${server.name}`;
  const { absentBecause } = server;

  describe.skipIf(absentBecause)(absentBecause ? `${title} (skipped: ${absentBecause})` : title, () => {
    beforeAll(async () => void (running = await server.start()));
    afterAll(() => running?.stop?.());
    beforeEach(async () => {
      ({ signal } = new AbortController());
      driver = await running.newSource();
      watcher = await Watcher.start(driver);
    });
    afterEach(() => watcher?.stop());

    describe('paging', () => {
      const openTitles = () => watcher.open.map(({ item }) => item.title).sort();

      it('lists every open item, and then every change, with a restart between any two pages', async () => {
        const titles = numbered('item', pastOnePage);
        const [first, ...others] = await inTurn(titles, (title) => driver.open(title));
        await driver.letTimePass(A_WHILE);
        await driver.close(await driver.open('Finished'));
        const pages = await watcher.poll(() => watcher.connect());
        expect([openTitles(), pages.at(-1).listsAllOpen]).toEqual([titles.toSorted(), true]);
        if (!staging('pages')) for (const page of pages) expect(page.fetchedItems.length).toBeLessThan(pastOnePage);

        await driver.letTimePass(A_WHILE);
        await watcher.poll();
        await driver.close(first);
        await inTurn(others, (handle) => driver.edit(handle, { title: 'Changed' }));
        await driver.letTimePass(A_WHILE);
        await watcher.poll(() => watcher.connect());
        expect(openTitles()).toEqual(others.map(() => 'Changed'));
        expect(watcher.find(first).item.isClosed).toBe(true);
      });

      async function changingBetweenPages(openOne) {
        const handles = await inTurn(numbered('item', pastOnePage), openOne);
        await driver.letTimePass(A_WHILE);
        handles.push(await openOne('Newest'));
        const open = new Set(handles);
        let edited;
        await watcher.poll(async (pages) => {
          if (pages.length > MOST_CLOSINGS) return;
          // Closing an item that has been listed moves a later one onto a page that has been read.
          const listed = [...open].findLast((handle) => handle !== edited && watcher.find(handle));
          if (open.delete(listed)) await driver.close(listed);
          if (edited) return;
          edited = handles.find((handle) => !watcher.find(handle));
          await driver.edit(edited, { title: 'Edited' });
        });
        await driver.letTimePass(A_WHILE);
        await watcher.poll();
        expect(open.size).toBeLessThan(handles.length);
        expect(watcher.open.map(({ item }) => item.ref).sort()).toEqual([...open].map(driver.refOf).sort());
        expect(watcher.find(edited).item.title).toBe('Edited');
      }

      itNeeding([staging('pages')], 'misses no issue when others change between the pages', () =>
        changingBetweenPages((title) => driver.open(title)),
      );

      itNeeding([pulls, staging('manyPulls')], 'misses no pull request when others change between the pages', () =>
        changingBetweenPages((title) => driver.openPull(title)),
      );

      itNeeding([comments, writing('postComment')], 'hears every comment, and finds ours among them', async () => {
        const { handle, key } = await watched();
        const [before, after] = [numbered('before', pastOnePage), numbered('after', 2)];
        const id = randomUUID();
        const post = (isRepeat) => watcher.tracker.postComment(key, aComment(isRepeat, id), signal);
        await inTurn(before, (body) => driver.comment(handle, body));
        await post(false);
        await inTurn(after, (body) => driver.comment(handle, body));
        await post(true);
        watcher.effectIds = [randomUUID(), id];
        watcher.listen();
        await watcher.poll();
        const heard = watcher.commentsOn(handle).map(({ effectId, body }) => effectId ?? body);
        expect(heard.toSorted()).toEqual([...before, id, ...after].sort());
      });

      itNeeding([writing('labels')], 'knows every label, and makes none of them again', async () => {
        const names = numbered('label', pastOnePage);
        await inTurn(names, (name) => driver.createLabel(name));
        const { handle, key } = await watched();
        // The last by age and the last by name.
        const added = [names.at(-1), names.toSorted().at(-1)];
        await watcher.tracker.addLabels(key, added, signal);
        expect((await driver.stored(handle)).labels.toSorted()).toEqual(added.toSorted());
        const labels = await watcher.tracker.labels();
        expect(labels.filter((label) => label.startsWith('label-')).sort()).toEqual(names.toSorted());
      });

      itNeeding([roles], 'reads a long history to its end', async () => {
        const { handle, key } = await watched();
        const added = numbered('change', pastOnePage).map((_, index) => index % 2 === 0);
        await inTurn(added, (isAdded) => (isAdded ? driver.addLabel(handle, 'go') : driver.removeLabel(handle, 'go')));
        expect((await watcher.tracker.history(key)).map(({ edit }) => edit.added)).toEqual(added);
      });
    });

    describe('changes within one second', () => {
      it('sees each of them, although a poll came in between', (context) =>
        withinOneSecond(context, async () => {
          const handle = await driver.open('Before');
          await watcher.poll();
          await driver.addLabel(handle, 'go');
          await watcher.poll();
          expect(watcher.find(handle).item).toMatchObject({ title: 'Before', labels: ['go'] });
          await driver.edit(handle, { title: 'After' });
          await driver.letTimePass(A_WHILE);
          await watcher.poll();
          const { item, createdAt, updatedAt } = watcher.find(handle);
          expect(item).toMatchObject({ title: 'After', labels: ['go'] });
          return [createdAt, updatedAt];
        }));

      itNeeding([comments], 'hears two comments of the same text, although a poll came in between', (context) =>
        withinOneSecond(context, async () => {
          const { handle } = await watched();
          watcher.listen();
          for (let count = 0; count < 2; count++) {
            await driver.comment(handle, 'Again', 'bob');
            await watcher.poll();
          }
          const said = { type: 'comment', body: 'Again', author: driver.accountOf('bob') };
          expect(watcher.commentsOn(handle)).toMatchObject([said, said]);
          return watcher.commentsOn(handle).map(({ at }) => at);
        }),
      );

      itNeeding([roles], 'tells a label that came, went and came again, with who did what', (context) =>
        withinOneSecond(context, async () => {
          const { handle, key } = await watched();
          await driver.addLabel(handle, 'go', 'ada');
          const [first] = await watcher.tracker.history(key);
          await driver.removeLabel(handle, 'go', 'bob');
          await driver.addLabel(handle, 'go', 'bob');
          const history = await watcher.tracker.history(key);
          const entry = (by, added) => ({ actor: driver.accountOf(by), edit: { field: 'labels', name: 'go', added } });
          expect(history).toMatchObject([entry('ada', true), entry('bob', false), entry('bob', true)]);
          expect([history[0].id, new Set(history.map(({ id }) => id)).size]).toEqual([first.id, 3]);
          return [history[0].at, history[2].at];
        }),
      );
    });

    describe('a lost reply to a write', () => {
      itNeeding([writing('postComment')], 'leaves one comment', () =>
        losingEachReply({
          // Another's comment of the same text must not pass for ours.
          prepare: ({ handle }) => driver.comment(handle, 'Done.'),
          write: ({ key, id, isRepeat }) => watcher.tracker.postComment(key, aComment(isRepeat, id), signal),
          check: (_, __, stored) => expect(stored.comments).toEqual(['Done.', expect.stringContaining('Done.')]),
        }),
      );

      itNeeding([writing('postComment')], 'still posts a repeat whose first attempt never arrived', async () => {
        const { handle, key } = await watched();
        for (const comment of [aComment(), aComment(true)]) await watcher.tracker.postComment(key, comment, signal);
        expect((await driver.stored(handle)).comments).toHaveLength(2);
      });

      itNeeding([writing('labels')], "makes and adds a label once, and keeps people's", () =>
        losingEachReply({
          prepare: ({ handle }) => driver.addLabel(handle, 'theirs'),
          write: ({ key, id }) => watcher.tracker.addLabels(key, [labelOf(id)], signal),
          async check({ id }, result, stored) {
            expect(result).toEqual({ added: [labelOf(id)], displaced: [] });
            expect(stored.labels.toSorted()).toEqual([labelOf(id), 'theirs']);
            expect((await watcher.tracker.labels()).filter((label) => label === labelOf(id))).toHaveLength(1);
          },
        }),
      );

      itNeeding([writing('labels')], 'removes that label and no other', () =>
        losingEachReply({
          prepare: ({ handle }) => inTurn(['go', 'theirs'], (label) => driver.addLabel(handle, label)),
          write: ({ key }) => watcher.tracker.removeLabel(key, 'go', signal),
          check: (_, __, stored) => expect(stored.labels).toEqual(['theirs']),
        }),
      );

      itNeeding([writing('state')], 'sets the state, and answers as a read does', () =>
        losingEachReply({
          write: ({ key }) => watcher.tracker.setState(key, driver.closedState, signal),
          async check({ handle }, result, stored) {
            const { item } = await watcher.read(addressOf(watcher.find(handle)));
            expect([stored.isClosed, result]).toEqual([true, { state: item.state, isClosed: true }]);
          },
        }),
      );

      itNeeding([writing('assignee')], 'sets the assignee', () =>
        losingEachReply({
          write: ({ key }) => watcher.tracker.setAssignee(key, driver.accountOf('bob'), signal),
          check: (_, result, stored) => expect([result, stored.assignees]).toEqual([[driver.accountOf('bob')], result]),
        }),
      );
    });

    describe('a stranger', () => {
      itNeeding([roles], 'is not trusted, and nor is an unknown account, but people with a role are', async () => {
        await driver.open('From outside', 'eve');
        const accounts = [...['ada', 'bob', 'eve'].map(driver.accountOf), 'nobody-at-all'];
        const trusted = await inTurn(accounts, (account) => watcher.tracker.vetting.isTrusted(account));
        expect(trusted).toEqual([true, true, false, false]);
      });

      itNeeding([roles, http], 'is not what someone is called whose role could not be read', async () => {
        const ask = () => watcher.tracker.vetting.isTrusted(driver.accountOf('bob'));
        watcher.proxy.lose('');
        await expect(ask()).rejects.toMatchObject({ kind: 'transient' });
        expect(await ask()).toBe(true);
      });

      itNeeding([roles, comments], 'is named as the author of their item and of their comment', async () => {
        const { handle } = await watched('From outside', 'eve');
        watcher.listen();
        await inTurn(['eve', 'ada'], (by) => driver.comment(handle, `I am ${driver.accountOf('bob')}.`, by));
        await watcher.poll();
        const authors = [watcher.find(handle).item, ...watcher.commentsOn(handle)].map(({ author }) => author);
        expect(authors).toEqual(['eve', 'eve', 'ada'].map(driver.accountOf));
      });

      itNeeding([roles, staging('bodyVersions')], 'cannot edit their text unseen', async () => {
        const { handle } = await watched('From outside', 'eve');
        const versions = () => watcher.tracker.vetting.bodyVersions(watcher.find(handle).item);
        expect(await versions()).toEqual([]);
        await driver.edit(handle, { body: 'Swapped' }, 'eve');
        await watcher.poll();
        const { body, editor, at } = (await versions()).at(-1);
        expect([body, at > watcher.find(handle).createdAt]).toEqual(['Swapped', true]);
        // A tracker need not say who edited, but must not name anybody else.
        expect([driver.accountOf('eve'), null]).toContain(editor);
      });

      itNeeding([roles, staging('titleHistory')], 'is named as the one who changed their title', async () => {
        const { handle, key } = await watched('From outside', 'eve');
        await driver.edit(handle, { title: 'Swapped' }, 'eve');
        expect(await watcher.tracker.history(key)).toMatchObject([
          { edit: { field: 'title' }, actor: driver.accountOf('eve'), previous: 'From outside' },
        ]);
      });
    });

    describe('a deletion', () => {
      itNeeding([staging('deletion')], 'reads as gone, and disturbs neither the poll nor another item', async () => {
        const [deleted, kept] = [await watched('Deleted'), await watched('Kept')];
        const address = addressOf(watcher.find(deleted.handle));
        await driver.remove(deleted.handle);
        await driver.addLabel(kept.handle, 'go');
        await watcher.poll();
        expect(watcher.find(kept.handle).item.labels).toEqual(['go']);
        expect(await watcher.tracker.read(address)).toBeNull();
        // An item can be deleted between a poll's list and the read of its history.
        if (watcher.tracker.history) expect(await watcher.tracker.history(address.key)).toEqual([]);
      });

      itNeeding([staging('deletion'), staging('hours')], 'is found by polling alone', async () => {
        const [deleted, kept] = [await watched('Deleted'), await watched('Kept')];
        await driver.remove(deleted.handle);
        await driver.letTimePass(A_DAY);
        await watcher.poll();
        expect(watcher.open.map(({ key }) => key)).toEqual([kept.key]);
      });

      itNeeding([staging('deletion')], 'fails each write for good, so that none is tried for ever', async () => {
        const { handle, key } = await watched();
        await driver.remove(handle);
        const { tracker } = watcher;
        const attempts = {
          postComment: () => tracker.postComment(key, aComment(true), signal),
          labels: () => tracker.addLabels(key, ['go'], signal),
          state: () => tracker.setState(key, driver.closedState, signal),
          assignee: () => tracker.setAssignee(key, driver.accountOf('bob'), signal),
        };
        for (const kind of writes) await expect(attempts[kind](), kind).rejects.toMatchObject({ kind: 'permanent' });
      });

      it('is not what a source out of reach is taken for', async () => {
        const { handle } = await watched();
        await driver.withdraw();
        const failure = { kind: expect.stringMatching(/permanent|transient/) };
        await expect(watcher.tracker.read(addressOf(watcher.find(handle)))).rejects.toMatchObject(failure);
        await expect(watcher.poll()).rejects.toMatchObject(failure);
      });
    });

    describe('a rename', () => {
      const renaming = [staging('rename'), staging('formerName')];

      itNeeding([staging('rename')], "keeps the source's id and the items' keys, and changes their refs", async () => {
        const { handle, key } = await watched();
        const [{ id }, formerRef] = [watcher.project.source, driver.refOf(handle)];
        const newName = await driver.rename();
        const found = await watcher.tracker.findSource({ id });
        expect(found).toMatchObject({ id, name: newName });
        watcher.follow(found);
        await driver.addLabel(handle, 'go');
        await watcher.poll();
        expect([watcher.known.size, watcher.find(handle)]).toMatchObject([1, { key, item: { labels: ['go'] } }]);
        for (const ref of [formerRef, driver.refOf(handle)]) {
          const address = { key: watcher.adapter.keyOf(watcher.project, ref), kind: 'issue' };
          expect((await watcher.tracker.read(address)).key).toBe(key);
        }
      });

      itNeeding([...renaming, writing('postComment')], 'shows in a poll, and loses no write before that', async () => {
        const { handle, key } = await watched();
        const newName = await driver.rename();
        await watcher.tracker.postComment(key, aComment(), signal);
        expect((await driver.stored(handle)).comments).toEqual([expect.stringContaining('Done.')]);
        await driver.addLabel(handle, 'go');
        expect((await watcher.poll()).map(({ sourceName }) => sourceName)).toContain(newName);
        expect([...watcher.known.keys()]).toEqual([key]);
      });

      itNeeding([...renaming, writing('postComment')], 'never leads to a source that took the old name', async () => {
        const { handle, key } = await watched('Ours');
        await driver.edit(handle, { title: 'Still ours' });
        await driver.comment(handle, 'Hello');
        const fetched = watcher.find(handle);
        const query = { since: new Date(0), interests: new Set(['comment']), effectIds: [] };
        const reads = [
          async (tracker) => (await tracker.read(addressOf(fetched))).item.title,
          (tracker) => tracker.history?.(key),
          async (tracker) => (await tracker.occurrences?.(fetched, query))?.map(({ id }) => id),
        ];
        // Each read is the first of its tracker since the rename, so that none learns the new name from another.
        const readAll = () => inTurn(reads, (read) => read(watcher.connect()));
        const before = await readAll();
        await driver.rename();
        const other = await driver.reuseFirstName();
        expect(await readAll()).toEqual(before);
        const theirs = await other.open('Theirs');
        expect(await readAll()).toEqual(before);

        await watcher.connect().postComment(key, aComment(), signal);
        const counts = [await driver.stored(handle), await other.stored(theirs)].map(({ comments }) => comments.length);
        expect(counts).toEqual([2, 0]);
        watcher.connect();
        await watcher.poll();
        expect(watcher.open.map(({ item }) => item.title)).toEqual(['Still ours']);
      });
    });
  });
}
