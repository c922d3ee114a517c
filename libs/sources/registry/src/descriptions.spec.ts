import { readdirSync } from 'node:fs';
import { parseRepository, PROVIDERS, sourcesWith, watchedBy } from '#descriptions';
import { projectSchema } from '#sources/registry';

it('has a source for each folder', () => {
  const folders = readdirSync('libs/sources').filter((name) => !['port', 'registry'].includes(name));
  expect(PROVIDERS.toSorted()).toEqual(folders.sort());
});

it.each(sourcesWith('watching'))('has a schema that agrees with what $provider says of itself', (source) => {
  const { shape } = projectSchema.options.find((option) => option.shape.provider.value === source.provider);
  const has = (field) => field in shape;
  expect([has('token'), has('app'), has('pollSeconds'), has('webhookSecret')]).toEqual([
    !!source.api,
    !!source.api?.app,
    source.isPolled,
    source.takesWebhooks,
  ]);
  if (source.api) expect(shape.apiUrl.safeParse(undefined).success).toBe(!!source.api.defaultUrl);

  const filters = Object.keys((shape.filters.unwrap?.() ?? shape.filters).shape);
  const inForm = source.watching.form
    .flat()
    .flatMap(({ kind, path }) => (kind === 'repository' ? ['owner', 'repo'] : path.replace('filters.', '')));
  expect(inForm.sort()).toEqual(filters.sort());
});

it('says what a project watches, and does not call an unknown provider a webhook', () => {
  expect(watchedBy({ provider: 'webhook', filters: {} })).toBe('signed webhooks');
  expect(watchedBy({ provider: 'github', filters: { owner: 'acme', repo: 'shop' } })).toBe('acme/shop');
  expect(watchedBy({ provider: 'jira', filters: {} })).toBe('jira');
});

it.each([
  ['acme/shop', undefined],
  ['github.com/acme/shop', undefined],
  ['git@git.example.com:acme/shop.git', undefined],
  ['ssh://git@git.example.com:2222/acme/shop.git', undefined],
  ['https://github.com/acme/shop/pull/3/files', 'https://github.com'],
  ['https://me:secret@git.example.com:3000/code/acme/shop/src/branch/main', 'https://git.example.com:3000/code'],
])('reads the repository in %s', (typed, site) => {
  expect(parseRepository(typed)).toMatchObject({ filters: { owner: 'acme', repo: 'shop' }, site });
});

it.each(['shop', 'acme/shop/more', '../shop'])('finds no repository in %s', (typed) => {
  expect(parseRepository(typed)).toBeUndefined();
});
