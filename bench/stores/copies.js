// Multiplies a store's real rows with SQL, under new ids, on other issues and spread over 90 days.
import { createLogger, readSettings } from '#platform/config';
import { connect, withClient } from '#platform/database';
import { CHANNELS, REAL_CARDS, REAL_RUNS } from './live.js';

/** For copy `c.n`, an id of the same form as the one in the column. */
const copiedId = (column) => `left(${column}, 4) || left(md5(${column} || c.n), length(${column}) - 4)`;

/** A series `c.n`, each with how long ago it happened, oldest first. */
const series = (first, last) =>
  `(SELECT n, (${last} - n + 1) * interval '90 days' / ${last} AS ago FROM generate_series(${first}, ${last}) n)`;

/**
 * Inserts a copy of each row `t` that `from` selects, with the given expressions for some columns. Times move back by
 * `c.ago`. The other columns come from the catalog, so one that a migration adds is copied too.
 */
async function copy(client, table, from, changed) {
  const { rows } = await client.query(
    `SELECT quote_ident(column_name) AS name, data_type LIKE 'timestamp%' AS "isTime" FROM information_schema.columns
     WHERE table_schema = 'public' AND table_name = $1 AND is_identity = 'NO' AND is_generated = 'NEVER'`,
    [table],
  );
  const values = rows.map(({ name, isTime }) => changed[name] ?? (isTime ? `t.${name} - c.ago` : `t.${name}`));
  const { rowCount } = await client.query(
    `INSERT INTO ${table} (${rows.map(({ name }) => name)}) SELECT ${values} FROM ${from}`,
  );
  if (!rowCount) throw new Error(`The store has no rows of ${table} to copy.`);
}

const copyEvents = (client, from, changed) =>
  copy(client, 'events', `${from} ORDER BY c.n, t.id`, { position: `nextval('event_positions')`, ...changed });

/** Each copy is a real run with all that belongs to it, moved to an issue of its own. */
async function copyRuns(client, count) {
  await client.query(`
    SET LOCAL enable_nestloop = off;
    CREATE TEMP TABLE copies AS
    SELECT n, ago, real.id AS run_id, real.request_id, real.item_id AS real_item_id, item.id AS item_id, item.key, item.snapshot
    FROM ${series(1, count)} c
      JOIN (SELECT *, row_number() OVER (ORDER BY id) AS nth FROM runs) real ON real.nth = n % ${REAL_RUNS} + 1
      JOIN (SELECT *, row_number() OVER (ORDER BY md5(key)) AS nth FROM items
            WHERE snapshot->>'provider' = 'github' AND id NOT IN (SELECT item_id FROM runs)) item ON item.nth = n;
    ANALYZE`);
  const ofRuns = (table, column = 'run_id') => `copies c JOIN ${table} t ON t.${column} = c.run_id`;
  const [ref, title] = [`c.snapshot->>'ref'`, `c.snapshot->>'title'`];
  const ids = { id: copiedId('t.id'), run_id: copiedId('t.run_id'), request_id: copiedId('t.request_id') };
  const moved = { ...ids, item_id: 'c.item_id', item_key: 'c.key', ref, title };

  const trigger = `t.trigger || jsonb_build_object('ref', ${ref})`;
  await copy(client, 'runs', ofRuns('runs', 'id'), { ...moved, trigger });
  await client.query(`SELECT search_replace(t.org_id, 'run', ${ids.id}, 0) FROM ${ofRuns('runs', 'id')}`);
  for (const table of ['requests', 'effects', 'deliveries']) await copy(client, table, ofRuns(table), moved);
  await copy(client, 'transcript_entries', ofRuns('transcript_entries'), ids);
  await copy(client, 'claims', `${ofRuns('claims')} WHERE c.n % 3 = 0`, moved);
  await copyEvents(client, `copies c JOIN events t ON t.item_id = c.real_item_id AND t.batch IS NULL`, {
    ...moved,
    cause_run_id: copiedId('t.cause_run_id'),
    data: `jsonb_set(t.data, '{item}', c.snapshot || jsonb_build_object('labels', t.data->'item'->'labels'), false)`,
    decision: `jsonb_set(t.decision, '{requestId}', to_jsonb(${copiedId('c.request_id')}), false)`,
  });
}

/** Only the streams are copied. A rebuild then folds them into the tables of cards and workflow runs. */
async function copyStreams(client, cards, workflowRuns) {
  const realCard = `'card/' || (c.n - 1) % ${REAL_CARDS} + 1`;
  await copyEvents(client, `${series(REAL_CARDS + 1, cards)} c JOIN events t ON t.stream = ${realCard}`, {
    stream: `'card/' || c.n`,
    ref: `'board#' || c.n`,
    item_id: '-c.n',
    data: `jsonb_set(t.data, '{number}', to_jsonb(c.n), false)`,
  });
  await client.query(`UPDATE boards SET last_number = ${cards}`);

  const renamed = (text) => `replace(${text}, w.id, ${copiedId('w.id')})`;
  await copyEvents(
    client,
    `${series(1, workflowRuns / 2)} c, workflow_runs w JOIN events t ON t.stream LIKE '%/' || w.id
     WHERE w.ended_at IS NOT NULL`,
    { stream: renamed('t.stream'), ref: renamed('t.ref'), data: `${renamed('t.data::text')}::jsonb` },
  );
}

async function copyMessages(client, count) {
  const from = `${series(1, count)} c JOIN messages t ON t.channel = ('{${CHANNELS}}'::text[])[c.n % ${CHANNELS.length} + 1]
    JOIN items i ON i.id = c.n ORDER BY c.n`;
  await copy(client, 'messages', from, { seq: 'c.n + 1', body: `left(i.snapshot->>'body', 400)` });
  await client.query('UPDATE channels SET last_seq = (SELECT max(seq) FROM messages WHERE channel = name)');
}

async function copyAudit(client, count) {
  const real = `(SELECT *, row_number() OVER (ORDER BY id) AS nth, count(*) OVER () AS total FROM events WHERE type = 'audit')`;
  await copyEvents(client, `${series(1, count)} c JOIN ${real} t ON t.nth = c.n % t.total + 1`, {});
}

/** Stops the product meanwhile, since the embedded database has one user. Resolves to the rows of the larger tables. */
export async function multiply(store) {
  const { issues } = store;
  await store.process.stop();
  const connection = await connect(
    readSettings({ PARALLAX_DATA_DIR: store.dataDir }),
    createLogger({ level: 'silent' }),
  );
  const rows = await withClient(connection.pool, async (client) => {
    // Triggers keep the plans that they make while the tables are small.
    await client.query('SET enable_seqscan = off');
    await copyRuns(client, Math.floor(issues / 2));
    await copyStreams(client, Math.floor(issues / 5), Math.floor(issues / 20));
    await copyMessages(client, issues);
    await copyAudit(client, Math.floor(issues / 2));
    // As the product's own upkeep would have done long ago.
    await client.query('VACUUM ANALYZE');
    const counted = await client.query(`
      SELECT relname || ' ' || reltuples::bigint AS count FROM pg_class
      WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND reltuples > 100 ORDER BY reltuples DESC`);
    return counted.rows.map(({ count }) => count);
  }).finally(() => connection.close());
  await store.launch();
  await store.api.rebuild();
  return rows;
}
