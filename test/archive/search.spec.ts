import { eventually } from '../support/eventually.js';
import { labelled, useWorld } from '../support/world.js';

const world = useWorld({ idleAgents: 5 });

const say = (body, name = 'searched') => world.api.sendMessage({ path: { name }, body: { body } });
const hitsFor = async (q, query = {}) => (await world.api.search({ query: { q, ...query } })).hits;
const lineOf = ({ snippet }) => snippet.map(({ text, isMatch }) => (isMatch ? `[${text}]` : text)).join('');
const linesFor = async (q, query = {}) => (await hitsFor(q, query)).map(lineOf);

describe('search', () => {
  it('finds messages, cards, comments, runs and transcripts, newest first, with what to link to', async () => {
    const stage = await world.stage();
    await stage.route({ match: labelled('go') });
    stage.repo.openIssue({ title: 'Feed the animals', labels: ['go'] });
    const run = await stage.agent.run();
    await eventually(async () => expect(await hitsFor('animals', { kind: ['run'] })).toHaveLength(1));
    run.say('Looking for the quokka');
    await eventually(async () => expect(await hitsFor('quokka', { kind: ['transcript'] })).toHaveLength(1));
    run.complete('The quokka is fed');
    const { id: runId } = await stage.runLike({ status: 'completed' });
    const { message } = await say('Two <b>Quokkas</b> got out');
    const { card } = await world.api.createCard({ body: { title: 'Mend the fence', body: 'A quokka did it' } });
    const path = { id: String(card.number) };
    await world.api.commentOnCard({ path, body: { body: 'Or was it a quokka?' } });

    const hits = await hitsFor('QUOKKA');
    expect(hits.slice(0, 3).map(lineOf)).toEqual([
      'Or was it a [quokka]?',
      'Mend the fence A [quokka] did it',
      'Two <b>[Quokkas]</b> got out',
    ]);
    expect(hits.slice(0, 4)).toMatchObject([
      { kind: 'card', cardNumber: card.number, title: 'Mend the fence' },
      { kind: 'card', cardNumber: card.number },
      { kind: 'message', channel: 'searched', seq: message.seq, author: message.author, at: message.createdAt },
      { kind: 'run', runId, author: stage.agent.profile },
    ]);
    expect(await hitsFor('quokka', { kind: ['transcript'] })).toMatchObject([{ runId, position: expect.any(Number) }]);

    await world.api.editCard({ path, body: { body: 'A wombat did it' } });
    expect(await linesFor('fence')).toEqual(['Mend the [fence] A wombat did it']);
    expect(await linesFor('quokka', { kind: ['card'] })).toEqual(['Or was it a [quokka]?']);
  });

  it('puts the card or run that a ref or an id names first, and pages on from it', async () => {
    const { card } = await world.api.createCard({ body: { title: 'Oil the gate' } });
    await say(`See board#${card.number}`);
    const q = `board#${card.number}`;
    const page = await world.api.search({ query: { q, limit: 1 } });
    expect(page.hits).toMatchObject([{ kind: 'card', title: 'Oil the gate' }]);
    expect(await hitsFor(q, { cursor: page.nextCursor })).toMatchObject([{ kind: 'message' }]);
    expect(await hitsFor(q, { kind: ['message'] })).toMatchObject([{ kind: 'message' }]);

    const agent = world.agent();
    const { queued } = await world.api.createRun({ body: { agentProfile: agent.profile, prompt: 'Sweep' } });
    (await agent.run()).complete('Swept');
    const { runId } = (await world.api.getRequest({ path: { id: queued } })).request;
    for (const id of [runId, queued])
      await eventually(async () => expect((await hitsFor(id))[0]).toMatchObject({ kind: 'run', runId }));
  });

  it('reads phrases, paths, OR and exclusions, and pages without gap or repeat', async () => {
    for (const body of ['ibis not found', 'found ibis, not egret', 'see src/birds/ibis.ts', 'Привет, heron'])
      await say(body);
    expect(await linesFor('ibis "not found"')).toEqual(['[ibis] [not] [found]']);
    expect(await linesFor('birds/ibis.ts')).toEqual(['see src/[birds]/[ibis].[ts]']);
    expect(await linesFor('ibis -egret -src')).toEqual(['[ibis] not found']);
    expect(await linesFor('egret OR привет')).toEqual(['[Привет], heron', 'found ibis, not [egret]']);

    const first = await world.api.search({ query: { q: 'ibis', limit: 2 } });
    const second = await world.api.search({ query: { q: 'ibis', limit: 2, cursor: first.nextCursor } });
    expect([[...first.hits, ...second.hits], second.nextCursor]).toEqual([await hitsFor('ibis'), null]);
  });

  it('takes any text as a query, and any text as a document', async () => {
    const odd = [
      '',
      ' ',
      '"',
      '!',
      "'; DROP TABLE runs; --",
      'zz:* & (',
      '\\',
      'OR zz',
      '- - -',
      '😀',
      'Ⱥ'.repeat(1000),
    ];
    for (const q of [...odd, 'zz '.repeat(333), `${'-'.repeat(99)}zz`, 'zz OR OR zy'])
      expect(await hitsFor(q)).toEqual([]);

    await say(`${'Ⱥ'.repeat(1020)} ${'x'.repeat(60_000)} numbat`);
    expect(await linesFor('numbat')).toEqual(['…[numbat]']);

    const stage = await world.stage();
    await stage.route({ match: labelled('go') });
    stage.repo.openIssue({ title: 'Long', labels: ['go'] });
    const distinct = Array.from({ length: 20_000 }, (_, index) => `w${index.toString(36)}`).join(' ');
    (await stage.agent.run()).complete(`${distinct} last bilby`);
    await stage.runLike({ status: 'completed' });
    expect(await linesFor('"last bilby"', { kind: ['run'] })).toEqual([expect.stringContaining('[last] [bilby]')]);
  });
});
