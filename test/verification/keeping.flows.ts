import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/eventually.js';
import { writeFiles } from '../support/files.js';
import { COMMENT, hasLabels, labelled } from '../support/world.js';

export function keepingFlows({ world, repository, add, move, reviewed }) {
  const IGNORE_OUT = 'echo out >> .git/info/exclude; mkdir -p out';
  const laneOf = (key) => join(world.product.dataDir, 'lanes', 'shop', key);

  it("keeps a card's only output, which git ignores, through a fix, and hands it out only as a download", async () => {
    const script = `${IGNORE_OUT}; seq 60000 > out/report.pdf; echo '<script>' > 'out/a"b.html'; echo See out/report.pdf`;
    const number = await add(`RUN: ${script}\nFIX: echo new > notes.txt; save Notes`, { agent: 'confined' });
    const { receipt, lastRunId: id } = await reviewed(number);
    expect(receipt).toMatchObject({
      verdict: 'verified',
      followUps: [{ kind: 'fix' }],
      files: [{ path: 'out/report.pdf' }, { path: 'out/a"b.html', bytes: 9 }],
    });

    const { headers } = await fetch(`${world.product.url}/v1/runs/${id}/files/${receipt.files[1].id}`, {
      headers: { authorization: `Bearer ${world.product.adminKey}` },
    });
    expect(Object.fromEntries(headers)).toMatchObject({
      'content-type': 'application/octet-stream',
      'content-disposition': String.raw`attachment; filename="a\"b.html"`,
      'content-security-policy': "sandbox; default-src 'none'",
      'x-content-type-options': 'nosniff',
    });
    const { userKey } = await world.api.createOrganization({ body: { name: 'Onlookers' } });
    const theirs = await world.product.http('GET', `/v1/runs/${id}/files/${receipt.files[0].id}`, { key: userKey.key });
    expect(theirs.status).toBe(404);

    const folder = writeFiles(join(world.product.dataDir, 'saved'), { 'out/a"b.html': 'mine' });
    expect(await world.product.cli('files', id, '-o', folder)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('exists, and is left as it is'),
    });
    expect(['report.pdf', 'a"b.html'].map((name) => readFileSync(join(folder, 'out', name), 'utf8'))).toEqual([
      Array.from({ length: 60000 }, (_, index) => `${index + 1}\n`).join(''),
      'mine',
    ]);
  });

  it("names an issue's kept files in its comment, and frees the lanes of an archived card and a closed issue", async () => {
    const build = (name) => `RUN: ${IGNORE_OUT}; head -c 5000000 /dev/zero > out/app; echo a > ${name}; save Work`;
    const stage = await world.stage();
    const prompt = `${build('issue.txt')}; echo png > out/shot.png; echo See out/shot.png`;
    const execution = { lane: { repository: 'shop' } };
    await stage.route({ agent: { profile: 'confined' }, match: labelled('go'), prompt, execution, outcome: COMMENT });
    const issue = stage.repo.openIssue({ title: 'Build', labels: ['go'] });
    await hasLabels(issue, ['go', 'parallax:done']);
    expect(issue.comments[0].body).toContain("Files kept with the run's receipt: `out/shot.png`");
    const archived = await add(build('archived.txt'), { agent: 'confined', lane: { push: true } });
    const done = await add(build('done.txt'), { agent: 'confined' });
    await Promise.all([archived, done].map(reviewed));
    await move(done, { column: 'done' });

    const keys = [`acme-${stage.id}-1`, `board-${archived}`, `board-${done}`];
    const { disk } = JSON.parse((await world.product.cli('doctor', '--json')).stdout);
    expect(disk.map(({ path }) => path)).toEqual(expect.arrayContaining(keys.map(laneOf)));
    issue.close();
    await world.api.archiveCard({ path: { id: String(archived) } });
    await stage.settle();
    // The runner asks at once after each hello, as at its start.
    await world.product.reload();
    await eventually(() => expect(keys.map((key) => existsSync(laneOf(key)))).toEqual([false, false, true]));
    expect(repository.git('show', `parallax/${keys[0]}:issue.txt`, `parallax/${keys[1]}:archived.txt`)).toBe('a\na');
  });

  it('takes no more files than a run may keep, and none once it has ended', async () => {
    const agent = world.agent();
    await world.api.createRun({ body: { agentProfile: agent.profile, prompt: 'Wait' } });
    const atHermes = await agent.run();
    const [{ id, runnerId }] = (await world.api.listRuns({ query: { agentProfile: agent.profile } })).runs;
    const { key } = await world.api.createKey({ body: { scope: 'runner' } });
    const send = (number, data = 'AAAA') =>
      world.product.http('POST', `/v1/runner/runs/${id}/files`, {
        key,
        body: { runnerId, fileId: String(number).padStart(32, '0'), part: 0, data },
      });
    expect((await send(0, 'not base64')).status).toBe(400);
    for (let number = 0; number < 100; number++) await send(number);
    expect([(await send(99)).status, (await send(100)).body.error]).toEqual([200, expect.stringMatching(/100 files/)]);
    atHermes.complete('Done');
    await eventually(async () => expect((await send(0)).status).toBe(404));
  });
}
