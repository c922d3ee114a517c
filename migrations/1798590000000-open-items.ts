import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Stuck beads are looked for among a project's open items, which stay few while its closed ones pile up. */
export class OpenItems1798590000000 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    await queries.query(
      `CREATE INDEX items_open ON items (project_uid) WHERE watched AND snapshot->'isClosed' = 'false'`,
    );
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Migrations only run forward. Restore a backup instead.'));
  }
}
