import { once } from 'node:events';
import pg from 'pg';
import { connect } from '#platform/database';
import { cutWhenSilent } from '../../libs/platform/database/src/postgres/postgres-database.js';
import { Relay } from '../support/relay.js';
import { freshStorage, query, SIZE } from '../support/storage.js';

// The embedded database has no connections to cut, and Redis has no part in them.
const onPostgres = SIZE === 'postgres' ? it : it.skip;

onPostgres('outlives the cut of a connection that is lent out and idle', async () => {
  const { DATABASE_URL: databaseUrl } = await freshStorage();
  const pool = new pg.Pool((await connect({ databaseUrl })).pool);
  const lent = await pool.connect();
  const ended = new Promise((resolve) => lent.on('end', resolve));
  await query(databaseUrl, 'SELECT pg_terminate_backend($1)', [lent.processID]);
  await ended;
  await expect(lent.query('SELECT 1')).rejects.toThrow('not queryable');
  lent.release();
  expect((await pool.query('SELECT 1 AS one')).rows).toEqual([{ one: 1 }]);
  await pool.end();
});

onPostgres('cuts a connection that leaves a statement unanswered, and keeps one that is only idle', async () => {
  const relay = await Relay.before((await freshStorage()).DATABASE_URL);
  const pool = new pg.Pool({ connectionString: relay.url, max: 1, onConnect: (client) => cutWhenSilent(client, 1000) });
  const client = await pool.connect();
  client.on('error', () => undefined);
  await client.query('SELECT 1');
  await once(client.connection.stream, 'timeout');
  await client.query('SELECT 1');
  relay.deafen();
  await expect(client.query('SELECT 1')).rejects.toThrow('The database was silent for 1 s.');
  client.release();
  expect((await pool.query('SELECT 1 AS one')).rows).toEqual([{ one: 1 }]);
  await pool.end();
  await relay.close();
});
