import type { MigrationInterface, QueryRunner } from 'typeorm';

export class ExactTrust1798302000000 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    await queries.query(`
      ALTER TABLE agents ADD github_host text;
      ALTER TABLE api_keys ADD signed_in_by text, ADD sign_outs integer NOT NULL DEFAULT 0;

      -- Until now, only the audit said which key's link a browser came by.
      UPDATE api_keys k SET signed_in_by = substring(e.actor FROM '^sign-in link \\((key_\\w+)\\)$')
      FROM events e WHERE e.type = 'audit' AND e.actor LIKE 'sign-in link (%' AND e.org_id = k.org_id AND e.data->>'subjectId' = k.id;

      WITH RECURSIVE ended AS (
        SELECT id FROM api_keys WHERE revoked_at IS NOT NULL
        UNION SELECT k.id FROM api_keys k JOIN ended ON k.signed_in_by = ended.id)
      UPDATE api_keys SET revoked_at = now() WHERE revoked_at IS NULL AND id IN (SELECT id FROM ended)`);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Migrations only run forward. Restore a backup instead.'));
  }
}
