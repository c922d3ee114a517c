import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Versions1798301210000 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    await queries.query(`
      ALTER TABLE budgets ADD version integer NOT NULL DEFAULT 1;
      ALTER TABLE destinations ADD version integer NOT NULL DEFAULT 1;
      ALTER TABLE integrations ADD version integer NOT NULL DEFAULT 1;
      ALTER TABLE boards ADD version integer NOT NULL DEFAULT 1;
      CREATE TABLE deleted_versions (
        org_id text NOT NULL REFERENCES organizations,
        kind text NOT NULL,
        id text NOT NULL,
        version integer NOT NULL,
        PRIMARY KEY (org_id, kind, id)
      )`);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Migrations only run forward. Restore a backup instead.'));
  }
}
