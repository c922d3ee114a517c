import { AsyncLocalStorage } from 'node:async_hooks';
import { Inject, Injectable } from '@nestjs/common';
import type pg from 'pg';
import { DataSource, type EntityManager, type EntityTarget, type ObjectLiteral } from 'typeorm';
import type { PostgresDriver } from 'typeorm/driver/postgres/PostgresDriver.js';
import { CONNECTION, type Connection } from './connection.js';
import { sqlStateOf } from './errors.js';
import { HeldWrites } from './held-writes.js';
import { STALE_STATEMENT } from './preparing-client.js';
import { camelCase, Sql } from './sql.js';

interface Transaction {
  manager: EntityManager;
  client: pg.PoolClient;
  held: HeldWrites;
  afterCommit: (() => void)[];
  open: boolean;
}

const DEADLOCK = '40P01';
const MOST_TRIES = 4;

/** Repeats work that met a deadlock or a stale statement. Postgres has rolled it back, and a repeat usually succeeds. */
async function retrying<Result>(work: () => Promise<Result>): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      if (attempt === MOST_TRIES || ![DEADLOCK, ...STALE_STATEMENT].includes(sqlStateOf(error) ?? '')) throw error;
    }
  }
}

/**
 * Every query goes through here and joins the transaction that its caller is in. On the embedded database,
 * one that did not would wait for ever for the session that the transaction holds.
 */
@Injectable()
export class Database {
  private readonly transactions = new AsyncLocalStorage<Transaction>();
  private answeredAt = -Infinity;

  constructor(
    private readonly dataSource: DataSource,
    @Inject(CONNECTION) private readonly connection: Connection,
  ) {
    // TypeORM's queries must see the held writes too.
    dataSource.subscribers.push({ beforeQuery: () => this.sendHeld() });
  }

  repository<Entity extends ObjectLiteral>(entity: EntityTarget<Entity>) {
    return (this.current?.manager ?? this.dataSource.manager).getRepository(entity);
  }

  /** Rows come back with camelCase keys, so `SELECT *` gives the entity's shape. */
  async sql<Row = never>(strings: TemplateStringsArray, ...values: unknown[]): Promise<Row[]> {
    const { rows } = await this.send(new Sql(strings, values));
    this.answeredAt = performance.now();
    return rows.map(camelKeys) as Row[];
  }

  /**
   * For a plain INSERT, UPDATE or DELETE whose result is not needed. A transaction holds it back, to send it together with
   * its next writes, and always before anything that could see it. So its error may come from a later call, and it may
   * not be relied on to take a lock.
   */
  async write(strings: TemplateStringsArray, ...values: unknown[]): Promise<void> {
    const held = this.current?.held;
    if (!held) return void (await this.sql(strings, ...values));
    const statement = new Sql(strings, values);
    while (!held.canJoin(statement)) await this.sendHeld();
    held.add(statement);
  }

  /** Like `sql`, for a statement that always returns a row. */
  async one<Row>(strings: TemplateStringsArray, ...values: unknown[]): Promise<Row> {
    const [row] = await this.sql<Row>(strings, ...values);
    if (!row) throw new Error(`No row came back from: ${strings.join('?')}`);
    return row;
  }

  /** Joins the caller's transaction, if any. `work` runs again after a deadlock, so it may do no network I/O. */
  async transaction<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.current) return work();
    return retrying(async () => {
      const afterCommit: (() => void)[] = [];
      const result = await this.dataSource.transaction(async (manager) => {
        const client = (await manager.queryRunner!.connect()) as pg.PoolClient;
        const transaction = { manager, client, held: new HeldWrites(), afterCommit, open: true };
        return this.transactions.run(transaction, () => this.finish(work)).finally(() => (transaction.open = false));
      });
      afterCommit.forEach((callback) => callback());
      return result;
    });
  }

  /** Does `work` and rolls it back, so that a dry run meets each refusal that the real one would. */
  async dryRun<Result>(work: () => Promise<Result>): Promise<Result> {
    const rollBack = new Error('A dry run is rolled back.');
    let result: Result | undefined;
    await this.transaction(async () => {
      result = await this.finish(work);
      throw rollBack;
    }).catch((error: unknown) => {
      if (error !== rollBack) throw error;
    });
    return result as Result;
  }

  /** Runs at once outside a transaction, and never after a rollback. */
  afterCommit(callback: () => void): void {
    if (this.current) this.current.afterCommit.push(callback);
    else callback();
  }

  /** Tells a database that is busy from one that is frozen. */
  hasAnsweredWithin(ms: number): boolean {
    return performance.now() - this.answeredAt < ms;
  }

  get isTakingSnapshot(): boolean {
    return this.connection.isTakingSnapshot?.() ?? false;
  }

  /** Says that the database's disk is full, while it is. */
  get diskProblem(): string | undefined {
    return this.connection.disk.problem;
  }

  get isBusy(): boolean {
    const { idleCount, totalCount, waitingCount } = this.pool;
    return idleCount < totalCount || waitingCount > 0;
  }

  private async send(statement: Sql): Promise<pg.QueryResult<Record<string, unknown>>> {
    const { current } = this;
    if (!current) {
      const parameters: unknown[] = [];
      const text = statement.render(parameters);
      return retrying(() => this.pool.query(text, parameters));
    }
    while (!current.held.canJoin(statement)) await this.sendHeld();
    return current.client.query(...current.held.takeWith(statement));
  }

  private async sendHeld(): Promise<void> {
    const { current } = this;
    const query = current?.held.take();
    if (query) await current?.client.query(...query);
  }

  /** Does a transaction's work, down to its last held write. */
  private async finish<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = await work();
    await this.sendHeld();
    return result;
  }

  private get pool(): pg.Pool {
    return (this.dataSource.driver as PostgresDriver).master as pg.Pool;
  }

  private get current(): Transaction | undefined {
    const transaction = this.transactions.getStore();
    return transaction?.open ? transaction : undefined;
  }
}

const camelNames = new Map<string, string>();

function camelKeys(record: Record<string, unknown>): unknown {
  const row: Record<string, unknown> = {};
  for (const column in record) {
    let name = camelNames.get(column);
    if (!name) camelNames.set(column, (name = camelCase(column)));
    row[name] = record[column];
  }
  return row;
}
