import type { MigrationInterface, QueryRunner } from 'typeorm';

export class RunFiles1798420000000 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    await queries.query(`
      CREATE TABLE run_files (
        run_id text NOT NULL REFERENCES runs,
        file_id text NOT NULL,
        part integer NOT NULL,
        org_id text NOT NULL,
        data bytea NOT NULL,
        created_at timestamptz NOT NULL DEFAULT now(),
        PRIMARY KEY (run_id, file_id, part)
      );
      CREATE INDEX runs_by_lane ON runs (org_id, (execution->'lane'->>'key'), created_at)`);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Migrations only run forward. Restore a backup instead.'));
  }
}
