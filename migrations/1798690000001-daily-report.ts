import type { MigrationInterface, QueryRunner } from 'typeorm';

export class DailyReport1798690000001 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    await queries.query(`
      ALTER TABLE destinations ADD COLUMN report jsonb, ADD COLUMN report_set_at timestamptz, ADD COLUMN reported_at timestamptz`);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Migrations only run forward. Restore a backup instead.'));
  }
}
