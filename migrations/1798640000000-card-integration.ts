import type { MigrationInterface, QueryRunner } from 'typeorm';

export class CardIntegration1798640000000 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    await queries.query('ALTER TABLE cards ADD COLUMN integration jsonb');
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Migrations only run forward. Restore a backup instead.'));
  }
}
