import { imageUrlsIn } from '#rules';
import { GithubSimulator, LinearSimulator } from '#simulators';
import { isGithubStorage } from '#sources/github';
import { isLinearUpload, linearAdapter } from '#sources/linear';
import { DIRECT_CLIENT, IMAGE_LIMITS, MAX_DISCUSSION_COMMENTS } from '#sources/port';
import { GIF } from './forge-conformance.js';
import { simulatedGithub } from './simulated-github.js';

const { signal } = new AbortController();
const gifOf = (size) => Buffer.concat([GIF], size);
const showing = (urls) => urls.map((url) => `![](${url})`).join('\n');
let github, linear;

beforeAll(async () => void ([github, linear] = await Promise.all([GithubSimulator.start(), LinearSimulator.start()])));
afterAll(() => Promise.all([github.close(), linear.close()]));

describe('on GitHub', () => {
  function stage(client = DIRECT_CLIENT) {
    const { repo, connect, keyOf } = simulatedGithub(github, { realGit: false });
    const tracker = connect(client);
    const read = ({ number }, ownKeys = []) => tracker.discussions.read(keyOf(number), ownKeys);
    const linksTo = async (files) =>
      (await read(repo.openIssue({ title: 'Bug', body: showing(files.map((bytes) => repo.attach(bytes))) }))).images;
    return { repo, tracker, keyOf, read, linksTo, fetchImages: (links) => tracker.discussions.fetchImages(links) };
  }
  const outcomeOf = ({ images, skipped }) => [images.length, ...skipped.map(({ reason }) => reason)];

  it('knows its own comment from a copy, and keeps the newest of too many', async () => {
    const { repo, tracker, keyOf, read } = stage();
    const issue = repo.openIssue({ title: 'Bug' });
    for (let count = 0; count < MAX_DISCUSSION_COMMENTS; count++) issue.comment(`Me too, ${count}.`, 'triage[bot]');
    await tracker.postComment(keyOf(1), { id: 'eff_1', markdown: 'Which cart?', isRepeat: false }, signal);
    issue.comment(issue.comments.at(-1).body, 'eve');

    const { comments, omittedComments } = await read(issue, ['eff_1']);
    expect([omittedComments, comments[0], ...comments.slice(-2)]).toMatchObject([
      2,
      { body: 'Me too, 2.', isBot: true },
      { body: 'Which cart?', ownKey: 'eff_1' },
      { author: 'eve', ownKey: null },
    ]);
  });

  it('keeps to the limits on number and size, and takes only real images', async () => {
    const { linksTo, fetchImages } = stage();
    const fetched = async (files) => outcomeOf(await fetchImages(await linksTo(files)));
    const { count, bytesEach } = IMAGE_LIMITS;
    expect(await fetched(Array(count + 1).fill(GIF))).toEqual([10, 'Only the first 10 images are fetched.']);
    expect(await fetched([gifOf(bytesEach + 1), Buffer.from('<svg/>'), ...Array(5).fill(gifOf(bytesEach))])).toEqual([
      4,
      'It is larger than 5 MiB.',
      'It is not a PNG, JPEG, GIF or WebP image.',
      'The images together exceed 20 MiB.',
    ]);
  });

  it("skips an image whose link has expired, or that the project's fetch refuses, without showing the link", async () => {
    const { linksTo, fetchImages } = stage();
    const links = await linksTo([GIF]);
    const refusing = stage({ ...DIRECT_CLIENT, fetch: (url) => Promise.reject(new Error(`${url} is refused`)) });
    expect(outcomeOf(await refusing.fetchImages(links))).toEqual([0, expect.stringMatching(/^[^?]* is refused$/)]);
    github.advanceClock(301);
    expect(outcomeOf(await fetchImages(links))).toEqual([0, `${new URL(github.url).host} answered 403.`]);
  });

  it.each([
    ['https://api.github.com', 'https://private-user-images.githubusercontent.com/1/a.png?jwt=x', true],
    ['https://api.github.com', 'https://camo.githubusercontent.com/a/b', true],
    ['https://api.github.com', 'https://github.com/user-attachments/assets/a', true],
    ['https://api.github.com', 'https://github.com/login/oauth/authorize', false],
    ['https://api.github.com', 'http://camo.githubusercontent.com/a', false],
    ['https://api.github.com', 'https://notgithubusercontent.com/a.png', false],
    ['https://git.example/api/v3', 'https://media.git.example/user/1/files/a', true],
    ['https://git.example/api/v3', 'https://git.example/storage/user/1/files/a', true],
    ['https://git.example/api/v3', 'https://intranet.example/storage/a.png', false],
  ])('for %s, takes %s for its storage: %s', (apiUrl, url, isStorage) => {
    expect(isGithubStorage(apiUrl, new URL(url))).toBe(isStorage);
  });
});

describe('on Linear', () => {
  let team, tracker;

  beforeAll(() => {
    team = linear.addTeam('ENG');
    const project = {
      id: 'eng',
      provider: 'linear',
      apiUrl: linear.url,
      token: linear.maintainer.token,
      filters: { team: 'ENG' },
    };
    tracker = linearAdapter.connect(project, DIRECT_CLIENT);
  });

  it('reads comments with their authors, and fetches uploads with the token', async () => {
    const [first, second] = [linear.upload(GIF), linear.upload(GIF)];
    const elsewhere = `${github.url}/uploads/a.gif`;
    const issue = team.openIssue({ title: 'Bug', body: showing([first]) });
    const ada = linear.addUser('Ada');
    issue.comment(showing([second, first, elsewhere]), ada.id);
    issue.comment('Deployed.', linear.addIntegration('Deploys').id);
    await tracker.postComment(issue.id, { id: 'eff_1', markdown: 'Which cart?', isRepeat: false }, signal);

    const { images, comments } = await tracker.discussions.read(issue.id, ['eff_1']);
    expect(comments).toMatchObject([
      { author: ada.id, authorName: 'Ada', isBot: false, ownKey: null },
      { authorName: 'Deploys', isBot: true },
      { body: 'Which cart?', ownKey: 'eff_1' },
    ]);
    expect(await tracker.discussions.fetchImages([...images, ...comments[0].images])).toMatchObject({
      images: [first, second].map((url) => ({ url, bytes: GIF })),
      skipped: [{ url: elsewhere }],
    });
    expect(github.requests.filter(({ path }) => path.startsWith('/uploads'))).toEqual([]);
    expect(await tracker.discussions.read('ENG-999', [])).toBeNull();
  });

  it('drops the token at a redirect, and follows none to another site without HTTPS', async () => {
    const url = linear.upload(GIF);
    const redirectedTo = async (location) => {
      linear.faults.add({ path: /^\/uploads/, status: 302, headers: { location } });
      return (await tracker.discussions.fetchImages([{ url, downloadUrl: url }])).skipped[0].reason;
    };
    expect(await redirectedTo(url)).toMatch(/answered 40[01]/);
    expect(linear.requests.at(-1).headers.authorization).toBeUndefined();
    expect(await redirectedTo(`${github.url}/uploads/a.gif`)).toContain('not HTTPS');
  });

  it.each([
    [undefined, 'https://uploads.linear.app/a/b', true],
    [undefined, 'https://uploads.linear.app.example/a/b', false],
    [undefined, 'http://uploads.linear.app/a/b', false],
    ['https://linear.example', 'https://uploads.linear.app/a/b', false],
  ])('for %s, sends the token to %s: %s', (apiUrl, url, isUpload) => {
    expect(isLinearUpload({ apiUrl }, new URL(url))).toBe(isUpload);
  });
});

it('finds the images that Markdown shows, and none that it hides', () => {
  const text =
    '![a](a.png "Title") [link](no.png) `![b](no.png)` <!-- ![c](no.png) -->\n\n[![see https://x.example](<d e.png>)](no.png)';
  expect(imageUrlsIn(text)).toEqual(['a.png', 'd e.png']);
});
