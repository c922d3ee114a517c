const earlier = (table, ...columns) =>
  `UPDATE ${table} SET ${columns.map((column) => `${column} = ${column} - interval '10 days'`).join(', ')};`;

export const TEN_DAYS_PASS = [
  'SET session_replication_role = replica;',
  earlier('runs', 'created_at', 'started_at', 'ended_at', 'updated_at'),
  earlier('transcript_entries', 'ts'),
  ...['messages', 'requests', 'effects'].map((table) => earlier(table, 'created_at')),
  // A stream's times are signed, and folded into rows.
  earlier('events', 'created_at').replace(';', ' WHERE stream IS NULL;'),
  'RESET session_replication_role;',
].join('\n');

/** The next start then finds rows that were stored before there was an index. */
export const FORGET_SEARCH = `
  DROP TABLE search_documents, prunes, prune_holds, running_commands;
  DROP FUNCTION search_plain, search_pieces, search_text, search_replace, search_messages, search_transcripts, search_runs,
    search_cards CASCADE;
  DROP TEXT SEARCH DICTIONARY search_stems CASCADE;
  DELETE FROM migrations WHERE timestamp IN (1798201400000, 1798201410000);`;
