import type { MigrationInterface, QueryRunner } from 'typeorm';

/** A poll keeps its place between pages, and a waiting read knows whose role to look up and whether a route could want it. */
export class PollProgress1798600000001 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    await queries.query(`
      ALTER TABLE projects ADD poll_progress jsonb;
      ALTER TABLE items ADD listed_stamp bigint NOT NULL DEFAULT 0;
      ALTER TABLE item_reads ADD actor text, ADD is_urgent boolean NOT NULL DEFAULT false`);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Migrations only run forward. Restore a backup instead.'));
  }
}
