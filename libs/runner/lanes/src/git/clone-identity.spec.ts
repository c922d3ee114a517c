import { cloneOf, compareWith } from './clone-identity.js';

it.each([
  ['https://token@github.com/acme/shop.git', 'acme/shop', 'https://github.com/acme/shop'],
  ['git@github.com:acme/shop.js.git', 'acme/shop.js', 'ssh://github.com/acme/shop.js'],
  ['ssh://git@ghe.example.com:22/acme/shop/', 'acme/shop', 'ssh://ghe.example.com/acme/shop'],
  ['ssh://forge@Git.Example.com:2222/acme/shop.git', 'acme/shop', 'ssh://git.example.com:2222/acme/shop'],
  ['http://me:p@ss@[::1]:3000/code/acme/shop.git/', 'acme/shop', 'http://[::1]:3000/code/acme/shop'],
  ['work:/acme/shop', 'acme/shop', 'ssh://work/acme/shop'],
  ['https://me:12/34@example.com/acme/shop', undefined, undefined],
  ['git@example.com:shop.git', undefined, undefined],
  ['/srv/shop.git', undefined, undefined],
  ['file:///srv/git/shop.git', undefined, undefined],
])('reads %s as %s', (url, source, remote) => expect(cloneOf({}, url)).toEqual({ source, remote }));

const ORDER = {
  source: 'acme/shop',
  formerSources: ['acme/store'],
  site: { provider: 'selfhosted', bases: ['https://git.example.com/code', 'ssh://ssh.example.com:2222'] },
  otherSites: [{ provider: 'selfhosted', bases: ['https://git.example.com:8443', 'ssh://ssh.example.com:2223'] }],
};

it.each([
  ['https://git.example.com/code/Acme/Shop.git', 'fits'],
  ['https://git.example.com/code/acme/store.git', 'fits'],
  ['ssh://git@ssh.example.com:2222/acme/shop.git', 'fits'],
  ['git@git.example.com:acme/shop.git', 'fits'],
  ['my-alias:acme/shop.git', 'fits'],
  ['https://git.example.com:8443/acme/shop.git', 'differs'],
  ['ssh://git@ssh.example.com:2223/acme/shop.git', 'differs'],
  ['git@github.com:acme/shop.git', 'differs'],
  ['https://git.example.com/code/acme/blog.git', 'differs'],
  ['my-alias:notacme/shop.git', 'differs'],
  ['ssh://backup.example.org/srv/git/shop.git', 'unknown'],
  ['/srv/shop.git', 'unknown'],
])('finds that %s %s', (url, verdict) => expect(compareWith(ORDER, cloneOf({}, url))).toBe(verdict));

it("goes by the name in the config, whatever the remote's URL says", () => {
  const order = { source: 'acme/shop', site: { provider: 'github', bases: ['https://github.com'] } };
  const verdictOn = (github) => compareWith(order, cloneOf({ github }, 'https://mirror.example.com/acme/blog'));
  expect([verdictOn('acme/shop'), verdictOn('acme/blog')]).toEqual(['fits', 'differs']);
});
