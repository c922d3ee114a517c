import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Database } from './database.js';
import { sql } from './sql.js';
import { signal, Signals } from './signals.js';

/** Bounds how long a change that nobody announced, such as one made by hand in the database, stays unseen. */
const KEPT_MS = 10 * 60_000;
const MOST_ENTRIES = 10_000;

/** Keeps what is read often and changes seldom. A change shows at once on its own replica, and with its signal on the others. */
export class SharedCache<Value extends object> {
  private readonly values = new LRUCache<string, Value>({ max: MOST_ENTRIES, ttl: KEPT_MS });
  /** Grows with each change, so that a value that was being read meanwhile is not kept. */
  private version = 0;

  constructor(
    private readonly db: Database,
    private readonly signals: Signals,
    private readonly topic: string,
  ) {
    signals.subscribe(topic, () => this.empty());
  }

  /** What `read` finds is kept, unless `isLasting` refuses it. Nothing is served from memory while signals cannot arrive. */
  async get<Found extends Value | undefined>(
    key: string,
    read: () => Promise<Found>,
    isLasting: (value: Value) => boolean = () => true,
  ): Promise<Value | Found> {
    const known = this.signals.areArriving ? this.values.get(key) : undefined;
    if (known) return known;
    const { version } = this;
    const found = await read();
    this.db.afterCommit(() => {
      if (found && version === this.version && isLasting(found)) this.values.set(key, found);
    });
    return found;
  }

  /** Call it with each change, in the change's transaction or after it. */
  async clear(): Promise<void> {
    this.empty();
    await this.db.sql`SELECT ${signal(sql`${this.topic}`)}`;
    this.db.afterCommit(() => this.empty());
  }

  private empty(): void {
    this.version++;
    this.values.clear();
  }
}

@Injectable()
export class SharedCaches {
  constructor(
    private readonly db: Database,
    private readonly signals: Signals,
  ) {}

  create<Value extends object>(name: string): SharedCache<Value> {
    return new SharedCache(this.db, this.signals, `cache/${name}`);
  }
}
