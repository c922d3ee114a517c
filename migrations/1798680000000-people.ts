import type { MigrationInterface, QueryRunner } from 'typeorm';

const PEOPLE = `
  CREATE TABLE people (
    id text PRIMARY KEY,
    org_id text NOT NULL REFERENCES organizations,
    name text NOT NULL,
    email text NOT NULL,
    role text NOT NULL,
    accounts jsonb NOT NULL,
    version integer NOT NULL DEFAULT 1,
    oidc_issuer text,
    oidc_subject text,
    created_at timestamptz NOT NULL DEFAULT now(),
    signed_in_at timestamptz,
    removed_at timestamptz
  );
  CREATE INDEX people_by_org ON people (org_id);
  CREATE UNIQUE INDEX people_one_per_email ON people (org_id, email) WHERE removed_at IS NULL;

  ALTER TABLE api_keys
    ADD kind text NOT NULL DEFAULT 'key',
    ADD person_id text REFERENCES people,
    ADD source_key_id text,
    ADD client text,
    ADD address text,
    ADD made_by text,
    ADD made_by_key_id text,
    ADD made_by_person_id text;
  CREATE INDEX api_keys_by_person ON api_keys (person_id) WHERE person_id IS NOT NULL;

  UPDATE api_keys k SET made_by = maker.name, made_by_key_id = maker.id
  FROM events e JOIN api_keys maker ON maker.id = e.data->>'keyId'
  WHERE e.type = 'audit' AND e.data->>'action' = 'createKey' AND e.org_id = k.org_id AND e.data->>'subjectId' = k.id;

  ALTER TABLE sign_in_codes ADD person_id text REFERENCES people, ADD invited_by text, ADD challenge text;
`;

export class People1798680000000 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    await queries.query(PEOPLE);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Migrations only run forward. Restore a backup instead.'));
  }
}
