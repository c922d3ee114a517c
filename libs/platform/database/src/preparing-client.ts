import pg from 'pg';
import { isDiskFull } from '#platform/config';
import type { DiskSpace } from './disk-space.js';

/** The names are limited, since some statements' texts vary and each name costs memory on every connection. */
const MOST_NAMES = 500;

/** A newer replica's migration changed what a statement returns, or `pg` closed one whose values it could not send. */
export const STALE_STATEMENT = ['0A000', '26000'];

/** The names are shared by the whole process, since the embedded database's clients share one session. */
const names = new Map<string, string>();
let generation = 0;

function nameOf(text: string): string | undefined {
  if (!names.has(text) && names.size < MOST_NAMES) names.set(text, `parallax_${generation}_${names.size}`);
  return names.get(text);
}

function forgetNamesIfStale(error: Error): void {
  if (!(error instanceof pg.DatabaseError && STALE_STATEMENT.includes(error.code ?? ''))) return;
  names.clear();
  generation++;
}

/**
 * Names every statement that has parameters, so that Postgres parses and plans it once for each connection.
 * It is the pools' client, which is the only way to reach TypeORM's and BullMQ's statements too.
 */
export class PreparingClient extends pg.Client {
  constructor(config?: pg.ClientConfig & { disk?: DiskSpace }) {
    super(config);
    // A pool stops listening to a client in use, so a broken connection would end the process. Its queries still fail.
    this.on('error', () => undefined);
    this.connection.on('errorMessage', forgetNamesIfStale);
    this.connection.on('errorMessage', (error) => isDiskFull(error) && config?.disk?.noteRefusal());
    const query = this.query.bind(this) as (...args: unknown[]) => never;
    this.query = (text: unknown, values?: unknown, callback?: unknown) => {
      const isPreparable = typeof text === 'string' && Array.isArray(values) && values.length > 0;
      return query(isPreparable ? { text, name: nameOf(text) } : text, values, callback);
    };
  }
}

/** A new connection has to prepare its statements again, so an idle one is kept for longer than between two polls. */
export const poolingFor = (disk: DiskSpace) => ({ Client: PreparingClient, idleTimeoutMillis: 5 * 60_000, disk });

/** Runs `work` on a connection of its own, outside any pool. */
export async function withClient<Result>(config: pg.ClientConfig, work: (client: pg.Client) => Promise<Result>) {
  const client = new PreparingClient(config);
  await client.connect();
  return work(client).finally(() => client.end());
}
