import type { MigrationInterface, QueryRunner } from 'typeorm';

const ROUTE_PROJECTS = `
  CREATE TABLE route_projects (
    org_id text NOT NULL,
    project_id text NOT NULL,
    route_id text NOT NULL,
    -- The project's routes_version from which the route's present definition has applied.
    in_force_since integer NOT NULL,
    -- Since when the route has waited for its type of trigger in this project. Earlier comments do not fire it.
    listening_since timestamptz NOT NULL DEFAULT now(),
    fired_at timestamptz,
    PRIMARY KEY (org_id, route_id, project_id),
    FOREIGN KEY (org_id, route_id) REFERENCES routes ON DELETE CASCADE
  );
  CREATE INDEX route_projects_by_project ON route_projects (org_id, project_id);
  INSERT INTO route_projects SELECT org_id, project_id, id, in_force_since, listening_since, fired_at FROM routes;
  ALTER TABLE routes DROP project_id, DROP in_force_since, DROP listening_since, DROP fired_at;
`;

const ROUTE_RENAMES = `
  CREATE TABLE route_renames (
    org_id text NOT NULL,
    project_id text NOT NULL,
    from_id text NOT NULL,
    to_id text NOT NULL,
    PRIMARY KEY (org_id, project_id, from_id)
  );
`;

/** What a route keeps for each project that it watches, and the renames that have yet to reach every request and run. */
export class RouteProjects1798670000000 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    for (const part of [ROUTE_PROJECTS, ROUTE_RENAMES]) await queries.query(part);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Migrations only run forward. Restore a backup instead.'));
  }
}
