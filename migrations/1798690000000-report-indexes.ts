import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Lets a report find the pull requests and the dropped requests of its period without reading the older ones. */
export class ReportIndexes1798690000000 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    await queries.query(`
      CREATE INDEX pull_requests_by_update ON pull_requests (org_id, updated_at);
      CREATE INDEX requests_dropped ON requests (org_id, created_at) WHERE status = 'dropped';
      CREATE INDEX requests_dropped_by_item ON requests (item_id, created_at) WHERE status = 'dropped'`);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Migrations only run forward. Restore a backup instead.'));
  }
}
