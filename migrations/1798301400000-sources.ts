import type { MigrationInterface, QueryRunner } from 'typeorm';

/**
 * A project's source starts with its name alone, and its next poll learns the id. Its items keep their keys, because
 * the name that they were made from becomes the source's key prefix.
 */
const UP = `
  ALTER TABLE projects ADD COLUMN source jsonb, ADD COLUMN former_sources jsonb NOT NULL DEFAULT '[]';

  UPDATE projects p SET source = jsonb_build_object(
    'id', NULL, 'name', n.name, 'writtenAs', n.name, 'formerNames', '[]'::jsonb, 'keyPrefix', lower(n.name),
    'provider', p.provider, 'apiUrl', p.api_url)
  FROM (
    SELECT uid, CASE provider
      WHEN 'github' THEN (filters->>'owner') || '/' || (filters->>'repo')
      WHEN 'linear' THEN filters->>'team' END AS name
    FROM projects) n
  WHERE n.uid = p.uid AND n.name IS NOT NULL;

  ALTER TABLE items ADD COLUMN former_refs text[] NOT NULL DEFAULT '{}';
  CREATE INDEX items_by_former_ref ON items USING gin (former_refs) WHERE former_refs <> '{}';
`;

export class Sources1798301400000 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    await queries.query(UP);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Migrations only run forward. Restore a backup instead.'));
  }
}
