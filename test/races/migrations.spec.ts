import { MIGRATIONS } from '#migrations';
import { connect, migrate } from '#platform/database';
import { freshStorage, query, SIZE } from '../support/storage.js';

// Redis has no part in it.
const onPostgres = SIZE === 'postgres' ? it : it.skip;

onPostgres('migrates an empty database once when replicas start together', async () => {
  const { DATABASE_URL } = await freshStorage();
  const connection = await connect({ databaseUrl: DATABASE_URL }, { info() {} });

  // Each call opens a pool of its own, as a replica would.
  const ids = await Promise.all(Array.from({ length: 4 }, () => migrate(connection)));

  const applied = await query(DATABASE_URL, 'SELECT name FROM migrations ORDER BY id');
  expect(applied).toEqual(MIGRATIONS.map(({ name }) => ({ name })));
  expect(await query(DATABASE_URL, 'SELECT id FROM installation')).toEqual([...new Set(ids)].map((id) => ({ id })));
});
