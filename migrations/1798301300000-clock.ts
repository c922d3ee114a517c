import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Clock1798301300000 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    await queries.query('ALTER TABLE installation ADD clock_seen_at timestamptz');
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Migrations only run forward. Restore a backup instead.'));
  }
}
