import { Inject, Injectable, type OnModuleInit } from '@nestjs/common';
import { SetupError } from '#platform/config';
import { CONNECTION, type Connection } from './connection.js';
import { Database } from './database.js';
import { withClient } from './preparing-client.js';
import { sql, type Sql } from './sql.js';

const CHANNEL = 'parallax';
const HEARD_AT_START_MS = 5000;

export const NO_NOTIFICATIONS =
  "The database's notifications (LISTEN and NOTIFY) do not arrive, as happens behind a pooler in transaction mode. Give DATABASE_URL the database's direct address, or a pooler in session mode.";

/** An expression that signals `topic` to every replica when the transaction commits. */
export function signal(topic: Sql): Sql {
  return sql`pg_notify(${CHANNEL}, ${topic})`;
}

/** Call this before any prepared statement, which a pooler in transaction mode breaks with a far less helpful error. */
export async function assertNotificationsArrive({ pool, listener }: Connection): Promise<void> {
  const isHeard = await withClient(pool, (client) =>
    listener.hears(
      (channel, text) => client.query(`NOTIFY ${channel}, ${client.escapeLiteral(text)}`),
      HEARD_AT_START_MS,
    ),
  );
  if (!isHeard) throw new SetupError(NO_NOTIFICATIONS);
}

/** Wakes waiters in this process without polling. A signal carries no data, so a waiter reads the database itself. */
@Injectable()
export class Signals implements OnModuleInit {
  private readonly waiters = new Map<string, Set<() => void>>();

  constructor(
    @Inject(CONNECTION) private readonly connection: Connection,
    private readonly db: Database,
  ) {}

  /** False while the listening connection is known to be lost. Every waiter is woken when it is back. */
  get areArriving(): boolean {
    return this.connection.listener.isConnected;
  }

  /** Returns the function that unsubscribes. */
  subscribe(topic: string, wake: () => void): () => void {
    const waiters = this.waiters.get(topic) ?? new Set();
    this.waiters.set(topic, waiters.add(wake));
    return () => {
      waiters.delete(wake);
      if (!waiters.size) this.waiters.delete(topic);
    };
  }

  /** Looks now and after each signal of `topic`, until something is found, `ms` have passed or one of `stops` aborts. */
  async waitFor<Found>(topic: string, ms: number, stops: AbortSignal[], look: () => Promise<Found | undefined>) {
    let wake = () => {};
    let isOver = stops.some(({ aborted }) => aborted);
    const giveUp = () => {
      isOver = true;
      wake();
    };
    const deadline = setTimeout(giveUp, ms);
    const unsubscribe = this.subscribe(topic, () => wake());
    for (const stop of stops) stop.addEventListener('abort', giveUp);
    try {
      do {
        // The promise is made before the look, so that a signal sent during the look is not missed.
        const woken = new Promise<void>((resolve) => (wake = resolve));
        const found = await look();
        if (found) return found;
        if (!isOver) await woken;
      } while (!isOver);
      return undefined;
    } finally {
      clearTimeout(deadline);
      unsubscribe();
      for (const stop of stops) stop.removeEventListener('abort', giveUp);
    }
  }

  async onModuleInit(): Promise<void> {
    const { listener } = this.connection;
    listener.on('notification', ({ channel, payload = '' }) => {
      if (channel === CHANNEL) this.waiters.get(payload)?.forEach((wake) => wake());
    });
    listener.on('connected', () => this.waiters.forEach((waiters) => waiters.forEach((wake) => wake())));
    await listener.listen(`LISTEN ${CHANNEL}`);
  }

  /** Sends a test notification, and says whether it came back in time. */
  arriveWithin(ms: number): Promise<boolean> {
    return this.connection.listener.hears(
      (channel, payload) => this.db.sql`SELECT pg_notify(${channel}, ${payload})`,
      ms,
    );
  }
}
