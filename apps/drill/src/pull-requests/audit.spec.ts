import { appendFileSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { auditPullRequests } from './audit.js';
import { complaintAbout, fileOf, workOn } from './change.js';
import { FollowedRepository, PARALLAX_LOGIN } from './followed-repository.js';

let folder, followed;

beforeEach(async () => {
  folder = mkdtempSync(join(process.env.TEST_SCRATCH, 'drill-'));
  followed = await FollowedRepository.start(folder, 'seed');
});

afterEach(() => followed.close());

const found = () =>
  Object.fromEntries(
    auditPullRequests(followed).flatMap(({ name, count, examples }) => (count ? [[name, examples]] : [])),
  );

/** The test stands in for Parallax, so that it can make each mistake. */
function openPull(change, head = change.task.replace(' ', '-')) {
  const { files } = workOn(change, { prompt: '' });
  const body = `Closes #${change.issue.number}`;
  const pull = followed.repo.openPull({ title: change.task, body, head, files, by: PARALLAX_LOGIN });
  followed.playPeople();
  return pull;
}

const gate = (...commits) => appendFileSync(join(folder, 'gates.log'), `${commits.join(' ')}\n`);

async function merge(pull) {
  const { github, repo, project } = followed;
  await vi.waitUntil(() => repo.checks.resultOf(pull.headSha, 'test') !== 'pending', { timeout: 60_000 });
  const headers = { authorization: `Bearer ${project.token}` };
  await fetch(`${github.url}/repos/${repo.fullName}/pulls/${pull.number}/merge`, {
    method: 'PUT',
    headers,
    body: '{}',
  });
  if (repo.git.tip(pull.head)) repo.git.setBranch(pull.head, undefined, PARALLAX_LOGIN);
}

it('finds a merge that was sent twice, and one whose gates never saw the merge before it', async () => {
  const [first, second, third] = [1, 2, 3].map(() => openPull(followed.open([])));
  for (const { headSha } of [first, second, third]) gate(headSha, first.baseSha);
  await merge(first);
  gate('a-merge', second.baseSha, second.headSha);
  await merge(second);
  expect(found()).toEqual({ 'pull requests that never ended': ['change 3'] });

  await merge(third);
  await merge(first);
  expect(found()).toEqual({ 'merges doubled': ['change 1'], 'merges at an unjudged head': ['change 3'] });
});

it('finds a merge at a red head, at a head that was pushed meanwhile, and over an unanswered review', async () => {
  for (const trouble of ['red', 'race', 'review']) {
    const pull = openPull(followed.open([trouble]));
    gate(pull.headSha, pull.baseSha);
    await merge(pull);
  }
  expect(found()).toEqual({
    'merges at a red head': ['change 1', 'change 2'],
    'merges at an unjudged head': ['change 2', 'change 3'],
    'replies lost': ['change 3'],
  });
});

it('finds a second run for one trouble, reply, status comment and pull request, and lets a run be resumed', () => {
  const [resumed, repaired, begun] = [1, 2, 3].map(() => followed.open(['review']));
  const launch = (change, runId, prompt = complaintAbout(fileOf(change, 'review'))) =>
    change.launches.push({ runId, prompt });
  for (const runId of ['a', 'b']) {
    launch(resumed, 'first', 'Make it.');
    launch(resumed, 'round');
    launch(repaired, runId);
    launch(begun, runId, 'Make it.');
  }
  const pulls = followed.changes.map((change) => openPull(change));
  for (const pull of [...pulls, pulls[1]]) pull.threads[0].reply('Mended.', PARALLAX_LOGIN);
  for (const pull of [...pulls, pulls[2]]) pull.comment('Status', PARALLAX_LOGIN);
  openPull(begun, 'again');
  expect(found()).toEqual({
    'rounds doubled': ['change 2', 'change 3'],
    'replies doubled': ['change 2', 'change 3'],
    'pull requests doubled': ['change 3'],
    'pull requests that never ended': ['change 1', 'change 2', 'change 3'],
  });
});
