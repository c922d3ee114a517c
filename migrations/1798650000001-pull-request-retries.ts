import type { MigrationInterface, QueryRunner } from 'typeorm';

/** The wait after a failed pass is apart from the lease, so that saving the project can end it without ending a lease. */
export class PullRequestRetries1798650000001 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    await queries.query(`ALTER TABLE pull_request_watches ADD retry_at timestamptz NOT NULL DEFAULT 'epoch'`);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Migrations only run forward. Restore a backup instead.'));
  }
}
