import type { MigrationInterface, QueryRunner } from 'typeorm';

const PARKING = `
  ALTER TABLE requests ADD parked_for text[] NOT NULL DEFAULT '{}', ADD parked_at timestamptz;
  CREATE INDEX requests_parked ON requests (parked_at) WHERE parked_at IS NOT NULL AND status IN ('waiting', 'held');

  CREATE TABLE removed_routes (
    org_id text NOT NULL REFERENCES organizations,
    id text NOT NULL,
    definition jsonb NOT NULL,
    listening_since timestamptz NOT NULL,
    fired_at timestamptz,
    last_event_id bigint NOT NULL,
    stamp bigint NOT NULL,
    removed_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (org_id, id)
  );

  ALTER TABLE workflow_versions ADD state_at_removal jsonb, ADD removed_at timestamptz;
`;

/** A drop that a person made earlier counts too, unless the route has had another request for the item since. */
const DROPS = `
  ALTER TABLE items ADD drops jsonb NOT NULL DEFAULT '[]';
  UPDATE items SET drops = dropped.drops FROM (
    SELECT item_id, jsonb_agg(jsonb_build_object(
      'routeId', route_id, 'requestId', id, 'by', substr(reason, length('dropped by ') + 1),
      'at', created_at, 'revision', work->>'revision', 'lapsed', false)) AS drops
    FROM (
      SELECT DISTINCT ON (item_id, route_id) * FROM requests WHERE item_id IS NOT NULL AND route_id IS NOT NULL
      ORDER BY item_id, route_id, place DESC) latest
    WHERE status = 'dropped' AND reason LIKE 'dropped by %' GROUP BY item_id) dropped
  WHERE items.id = dropped.item_id;
`;

export class Parking1798301100000 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    for (const part of [PARKING, DROPS]) await queries.query(part);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Migrations only run forward. Restore a backup instead.'));
  }
}
