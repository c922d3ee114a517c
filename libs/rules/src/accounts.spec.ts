import {
  accountForItem,
  accountInKey,
  accountKeyOf,
  accountsOf,
  accountsOn,
  accountsSchema,
  isSameAccount,
} from '#rules';

const login = (id, host = null) => ({ provider: 'github', host, id });
const at = (apiUrl) => ({ provider: 'github', apiUrl });
const [PUBLIC, OWN] = [at(null), at('https://ghe.example.com:8443/api/v3')];

it('reads both forms of an account as one list', () => {
  const accounts = [{ provider: 'github', id: 'BOT' }, login('bot', 'ghe.example.com')];
  expect(accountsOf({ githubLogin: 'bot', linearUserId: 'u', linearWorkspaceId: 'w', accounts })).toEqual([
    login('bot'),
    { provider: 'linear', host: 'w', id: 'u' },
    login('bot', 'ghe.example.com'),
  ]);
});

it.each([
  [[login('bot', 'git.example.com:3000/code')], true],
  [[login('bot', 'https://git.example.com')], false],
  [[login(' ')], false],
  [[{ provider: 'board', id: 'bot' }], false],
  [Array(51).fill(login('bot')), false],
])('judges the list %j', (accounts, isValid) => expect(accountsSchema.safeParse(accounts).success).toBe(isValid));

it.each([
  [login('Bot', 'GitHub.com'), true],
  [login('bot'), false],
  [login('bot[bot]', 'github.com'), false],
  [{ ...login('bot', 'github.com'), provider: 'linear' }, false],
])('compares %j', (other, isSame) => expect(isSameAccount(login('bot', 'github.com'), other)).toBe(isSame));

it.each([
  [login('bot'), [PUBLIC], [true]],
  [login('bot'), [PUBLIC, OWN], [false, false]],
  [login('bot', 'github.com'), [PUBLIC, OWN], [true, false]],
  [login('bot', 'GHE.example.com:8443'), [PUBLIC, OWN], [false, true]],
  [login('bot', 'ghe.example.com'), [OWN], [false]],
  [login('bot'), [PUBLIC, { provider: 'linear' }], [true, false]],
])('places %j among %j', (account, watched, counts) => {
  expect(watched.map((project) => accountsOn([account], project, watched).length > 0)).toEqual(counts);
});

it("takes the account of the item's source and host, and a login on a source that has no accounts", () => {
  const accounts = [{ provider: 'linear', id: 'u' }, login('one', 'github.com'), login('two', 'ghe.example.com')];
  const idOn = (provider, url = '') => accountForItem(accounts, { provider, url }).id;
  expect([idOn('linear'), idOn('github', 'https://ghe.example.com/a/b/issues/1'), idOn('board')]).toEqual([
    'u',
    'two',
    'one',
  ]);
});

it('stores the account of a target with its provider', () => {
  expect(accountInKey(accountKeyOf({ githubLogin: 'a/b' }))).toEqual(login('a/b'));
  expect(accountInKey(accountKeyOf({ linearUserId: 'u', linearWorkspaceId: 'w' }))).toEqual({
    provider: 'linear',
    host: 'w',
    id: 'u',
  });
});
