import { citationsIn } from './citations.js';

const URL = 'https://github.com/acme/shop';

it.each([
  ['Committed as `1a2b3c4`.', [{ kind: 'commit', sha: '1a2b3c4', text: '1a2b3c4' }]],
  ['**Commit:** 1A2B3C4D5E', [{ kind: 'commit', sha: '1a2b3c4d5e' }]],
  [`See ${URL}/commit/abcdefa.`, [{ kind: 'commit', sha: 'abcdefa', repository: 'acme/shop', host: 'github.com' }]],
  [`Opened ${URL}/pull/12/files`, [{ kind: 'pull_request', number: 12, repository: 'acme/shop' }]],
  [`See [PR #12](${URL}/pull/12).`, [{ kind: 'pull_request', number: 12, repository: 'acme/shop' }]],
  [
    'See https://git.example.com:3000/code/acme/shop/pull/3.',
    [{ number: 3, repository: 'code/acme/shop', remote: 'https://git.example.com:3000/code/acme/shop' }],
  ],
  ['I asked https://git.example.com/api/v1/repos/acme/shop/commit/abcdefa.', []],
  ['Pull request other/repo#3, and PR #4; PR #4 again', [{ repository: 'other/repo', number: 3 }, { text: '#4' }]],
  ['Done.\r\nAll tests now pass.', [{ kind: 'tests', text: 'tests now pass' }]],
  ['The digest is d41d8cd98f00b204e9800998ecf8427e, the colour #1234567, and it fixes #12.', []],
  ['The commit defaced the page. Commit 550e8400-e29b-41d4-a716-446655440000 is a UUID.', []],
  ["No tests pass. I couldn't see if the tests pass. Do the tests pass? The tests pass, except one.", []],
])('reads %j', (answer, citations) => expect(citationsIn(answer)).toMatchObject(citations));

it('keeps the last 30 of a flood', () => {
  const citations = citationsIn(Array.from({ length: 5000 }, (_, index) => `PR #${index + 1}`).join(' '));
  expect([citations.length, citations.at(-1).text]).toEqual([30, '#5000']);
});
