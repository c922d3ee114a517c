import type { MigrationInterface, QueryRunner } from 'typeorm';

const LIMITS = `
  CREATE TABLE budgets (
    org_id text PRIMARY KEY REFERENCES organizations,
    definition jsonb NOT NULL,
    managed_by text NOT NULL
  );

  -- No foreign key to agents or routes: a pause outlasts their absence.
  CREATE TABLE pauses (
    org_id text NOT NULL REFERENCES organizations,
    scope text NOT NULL,
    name text NOT NULL,
    actor text NOT NULL,
    reason text,
    paused_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (org_id, scope, name)
  );

  CREATE TABLE failure_streaks (
    org_id text NOT NULL,
    profile text NOT NULL,
    failures integer NOT NULL,
    rest_seconds integer NOT NULL DEFAULT 0,
    rest_until timestamptz,
    cause text,
    PRIMARY KEY (org_id, profile)
  );

  CREATE INDEX runs_by_item_key ON runs (org_id, item_key, created_at);
  CREATE INDEX runs_by_agent ON runs (org_id, agent_profile, updated_at);
  CREATE INDEX runs_by_route ON runs (org_id, route_id, updated_at);
`;

export class Limits1798200100000 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    await queries.query(LIMITS);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Migrations only run forward. Restore a backup instead.'));
  }
}
