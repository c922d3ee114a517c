import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { Mutex } from 'async-mutex';
import pg from 'pg';
import type { Logger } from '#platform/config';
import { messageOf } from '#rules';
import { settlesWithin } from './settles-within.js';

const RECONNECT_MS = 1000;
const TEST_CHANNEL = 'parallax_test';

interface Events {
  notification: [pg.Notification];
  /** Whatever was sent while there was no connection is gone. */
  connected: [];
}

/** The one connection on which this process listens, for its signals and for all of its queues. It reconnects by itself. */
export class Listener extends EventEmitter<Events> {
  private readonly statements = new Set([`LISTEN ${TEST_CHANNEL}`]);
  private readonly turn = new Mutex();
  private client: pg.Client | undefined;
  private reconnect: NodeJS.Timeout | undefined;
  private isClosed = false;
  private isLost = false;

  constructor(
    private readonly config: pg.ClientConfig,
    private readonly logger: Pick<Logger, 'warn'>,
  ) {
    super();
    this.setMaxListeners(0);
  }

  get isConnected(): boolean {
    return !!this.client && !this.isLost;
  }

  /** Runs a `LISTEN` statement now if the database can be reached, and again on each later connection. */
  async listen(statement: string): Promise<void> {
    if (this.statements.has(statement)) return;
    this.statements.add(statement);
    await this.subscribe();
  }

  /** Whether a notification that `notify` sends on another connection arrives in time. If not, the listener reconnects. */
  async hears(notify: (channel: string, payload: string) => Promise<unknown>, withinMs: number): Promise<boolean> {
    if (!this.client && !this.reconnect) await this.subscribe();
    const token = randomUUID();
    let hear!: (notification: pg.Notification) => void;
    const heard = new Promise<void>((resolve) => (hear = ({ payload }) => payload === token && resolve()));
    const { client } = this;
    this.on('notification', hear);
    try {
      await notify(TEST_CHANNEL, token);
      if (client && (await settlesWithin(heard, withinMs))) return true;
      if (client) this.startOver(client, 'a test notification did not arrive');
      return false;
    } finally {
      this.off('notification', hear);
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.reconnect);
    const { client } = this;
    this.client = undefined;
    await client?.end();
  }

  private subscribe(): Promise<void> {
    return this.turn.runExclusive(async () => {
      if (this.isClosed || this.reconnect) return;
      const isNew = !this.client;
      const client = (this.client ??= this.newClient());
      try {
        if (isNew) await client.connect();
        for (const statement of this.statements) await client.query(statement);
      } catch (error) {
        return this.startOver(client, error);
      }
      this.isLost = false;
      if (isNew) this.emit('connected');
    });
  }

  private newClient(): pg.Client {
    const client = new pg.Client(this.config);
    client.on('notification', (notification) => this.emit('notification', notification));
    client.on('error', (error) => this.startOver(client, error));
    return client;
  }

  private startOver(client: pg.Client, cause: unknown): void {
    if (this.client !== client) return;
    this.client = undefined;
    if (!this.isLost) this.logger.warn(`Lost the database's notifications, reconnecting: ${messageOf(cause)}`);
    this.isLost = true;
    // `end()` would wait for a peer that may never answer.
    client.connection.stream.destroy();
    this.reconnect = setTimeout(() => {
      this.reconnect = undefined;
      void this.subscribe();
    }, RECONNECT_MS);
  }
}
