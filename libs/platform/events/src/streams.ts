import { Injectable } from '@nestjs/common';
import { Database } from '#platform/database';
import type { LoggedEvent } from './event.entity.js';

const STREAMS_AT_A_TIME = 200;

/** A port to the tables that hold nothing but folds of the log. */
export abstract class Projection {
  abstract name: string;
  /** Makes the organization's rows again, in the caller's transaction, keeping writers out meanwhile. */
  abstract rebuild(orgId: string): Promise<Rebuilt>;
}

export interface Rebuilt {
  rows: number;
  /** How many were missing, left over, or other than their fold. */
  corrected: number;
}

/**
 * A stream is the events of one thing whose state is their fold, named `kind/id`. Whoever appends to one holds that
 * thing's lock, so within a stream ids are in the order of commits.
 */
@Injectable()
export class Streams {
  constructor(private readonly db: Database) {}

  /** Oldest first. */
  read<Event extends LoggedEvent>(orgId: string, stream: string, afterId = 0): Promise<Event[]> {
    return this.db
      .sql`SELECT * FROM events WHERE org_id = ${orgId} AND stream COLLATE "C" = ${stream} AND id > ${afterId} ORDER BY id`;
  }

  /** Yields every stream of a kind, each one whole, in batches. */
  async *ofKind<Event extends LoggedEvent>(orgId: string, kind: string): AsyncGenerator<Event[][]> {
    // In the C collation, "0" follows "/".
    for (let after: string | null | undefined = `${kind}/`; after;) {
      const streams: Event[][] = [];
      const events: Event[] = await this.db.sql`
        SELECT * FROM events WHERE org_id = ${orgId} AND stream COLLATE "C" = ANY(ARRAY(
          SELECT DISTINCT stream COLLATE "C" FROM events
          WHERE org_id = ${orgId} AND stream COLLATE "C" > ${after} AND stream COLLATE "C" < ${`${kind}0`}
          ORDER BY 1 LIMIT ${STREAMS_AT_A_TIME}))
        ORDER BY stream COLLATE "C", id`;
      for (const event of events) {
        if (streams.at(-1)?.[0]?.stream !== event.stream) streams.push([]);
        streams.at(-1)?.push(event);
      }
      if (events.length) yield streams;
      after = events.at(-1)?.stream;
    }
  }
}
