import type { MigrationInterface, QueryRunner } from 'typeorm';

/** A removed route is remembered by each project that it watched. */
export class RemovedRoutesByProject1798670000001 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    await queries.query(`
      ALTER TABLE removed_routes ADD project_id text;
      UPDATE removed_routes SET project_id = definition->'trigger'->>'projectId';
      ALTER TABLE removed_routes DROP CONSTRAINT removed_routes_pkey, ADD PRIMARY KEY (org_id, project_id, id)`);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Migrations only run forward. Restore a backup instead.'));
  }
}
