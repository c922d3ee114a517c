import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Accounts1798630000000 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    await queries.query(`
      ALTER TABLE agents ADD accounts jsonb NOT NULL DEFAULT '[]';
      UPDATE agents SET accounts = (
        SELECT coalesce(jsonb_agg(jsonb_build_object('provider', provider, 'host', host, 'id', id) ORDER BY provider), '[]')
        FROM (VALUES ('github', github_host, github_login), ('linear', linear_workspace_id, linear_user_id)) a (provider, host, id)
        WHERE id IS NOT NULL);
      ALTER TABLE agents DROP github_login, DROP github_host, DROP linear_user_id, DROP linear_workspace_id;

      -- A request named its agent by a GitHub login, or by a Linear workspace and user with a slash between them.
      UPDATE requests SET agent_login = CASE WHEN agent_login LIKE '%/%' THEN 'linear:' ELSE 'github:' END || agent_login
      WHERE agent_login IS NOT NULL`);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Migrations only run forward. Restore a backup instead.'));
  }
}
