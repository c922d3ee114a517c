import type { MigrationInterface, QueryRunner } from 'typeorm';

export class DestinationLeases1798720000000 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    await queries.query('ALTER TABLE destinations ADD COLUMN is_leased boolean NOT NULL DEFAULT false');
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Migrations only run forward. Restore a backup instead.'));
  }
}
