import type { MigrationInterface, QueryRunner } from 'typeorm';

export class UsageLimits1798300200000 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    await queries.query(`
      ALTER TABLE runs ADD limit_wait jsonb;
      CREATE INDEX runs_waiting_out_limit ON runs (created_at) WHERE limit_wait IS NOT NULL;
      ALTER TABLE failure_streaks ADD is_for_limit boolean NOT NULL DEFAULT false`);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Migrations only run forward. Restore a backup instead.'));
  }
}
