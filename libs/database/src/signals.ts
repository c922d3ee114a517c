import { Inject, Injectable, Logger, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import pg from 'pg';
import { messageOf } from '#rules';
import { CONNECTION, type Connection } from './connection.js';
import { sql, type Sql } from './sql.js';

const CHANNEL = 'parallax';
const RECONNECT_MS = 1000;

/** An expression that signals `topic` to every replica when the transaction commits. */
export function signal(topic: Sql): Sql {
  return sql`pg_notify(${CHANNEL}, ${topic})`;
}

/** Wakes waiters in this process without polling. A signal carries nothing: the woken one looks for itself. */
@Injectable()
export class Signals implements OnModuleInit, OnApplicationShutdown {
  private readonly logger = new Logger(Signals.name);
  private readonly waiters = new Map<string, Set<() => void>>();
  private client: pg.Client | undefined;
  private reconnect: NodeJS.Timeout | undefined;

  constructor(@Inject(CONNECTION) private readonly connection: Connection) {}

  /** Returns the function that unsubscribes. */
  subscribe(topic: string, wake: () => void): () => void {
    const waiters = this.waiters.get(topic) ?? new Set();
    this.waiters.set(topic, waiters.add(wake));
    return () => {
      waiters.delete(wake);
      if (!waiters.size) this.waiters.delete(topic);
    };
  }

  async onModuleInit(): Promise<void> {
    const client = (this.client = new pg.Client(this.connection.pool));
    client.on('notification', ({ channel, payload = '' }) => {
      if (channel === CHANNEL) this.waiters.get(payload)?.forEach((wake) => wake());
    });
    client.on('error', (error) => this.startOver(client, error));
    try {
      await client.connect();
      await client.query(`LISTEN ${CHANNEL}`);
      // Signals sent while we were away are gone.
      this.waiters.forEach((waiters) => waiters.forEach((wake) => wake()));
    } catch (error) {
      this.startOver(client, error);
    }
  }

  async onApplicationShutdown(): Promise<void> {
    clearTimeout(this.reconnect);
    const { client } = this;
    this.client = undefined;
    await client?.end();
  }

  private startOver(client: pg.Client, error: unknown): void {
    if (this.client !== client) return;
    this.client = undefined;
    this.logger.warn(`Lost the database's notifications, reconnecting: ${messageOf(error)}`);
    client.end().catch(() => undefined);
    this.reconnect = setTimeout(() => void this.onModuleInit(), RECONNECT_MS);
  }
}
