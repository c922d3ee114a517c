import type { MigrationInterface, QueryRunner } from 'typeorm';

/** This index gets a condition that no other has, so that a look-up by item can use only it. See `IS_STILL_OPEN`. */
export class RequestsByItem1798620010000 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    await queries.query(`
      DROP INDEX requests_open_by_item;
      CREATE INDEX requests_open_by_item ON requests (item_id) WHERE item_id IS NOT NULL AND status NOT IN ('started', 'dropped')`);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Migrations only run forward. Restore a backup instead.'));
  }
}
