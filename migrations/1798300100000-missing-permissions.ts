import type { MigrationInterface, QueryRunner } from 'typeorm';

export class MissingPermissions1798300100000 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    await queries.query(`ALTER TABLE projects ADD COLUMN missing_permissions jsonb NOT NULL DEFAULT '[]'`);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Migrations only run forward. Restore a backup instead.'));
  }
}
