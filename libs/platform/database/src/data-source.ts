import pg from 'pg';
import {
  DataSource,
  DefaultNamingStrategy,
  MigrationExecutor,
  type DataSourceOptions,
  type EntityManager,
} from 'typeorm';
import { MIGRATIONS } from '#migrations';
import { SetupError } from '#platform/config';
import { messageOf } from '#rules';
import type { Connection } from './connection.js';
import { snakeCase } from './sql.js';

class SnakeCaseColumns extends DefaultNamingStrategy {
  override columnName(property: string): string {
    return snakeCase(property);
  }
}

export function dataSourceOptions({ pool }: Pick<Connection, 'pool'>): DataSourceOptions {
  // Our bigints are counters and byte counts, far below 2^53.
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  return {
    type: 'postgres',
    driver: pg,
    extra: { ...pool, types },
    namingStrategy: new SnakeCaseColumns(),
    installExtensions: false,
    synchronize: false,
    migrations: MIGRATIONS,
  };
}

/** Runs the migrations that are named, or all, unless they have been run. */
type Migrate = (names?: string[]) => Promise<void>;

/** Runs `work` in one transaction, during which no other process migrates. */
export async function migrating<Result>(
  connection: Connection,
  work: (manager: EntityManager, migrate: Migrate) => Promise<Result>,
): Promise<Result> {
  // A migration or a restore may rightly be silent for long, so its connection is not watched.
  const pool = { ...connection.pool, onConnect: undefined };
  const dataSource = await new DataSource(dataSourceOptions({ pool })).initialize().catch((error) => {
    throw new SetupError(`Cannot connect to the database of DATABASE_URL: ${messageOf(error)}`);
  });
  const all = [...dataSource.migrations];
  try {
    return await dataSource.transaction(async (manager) => {
      await manager.query(`SELECT pg_advisory_xact_lock(hashtext('parallax migrations'))`);
      const executor = new MigrationExecutor(dataSource, manager.queryRunner);
      return work(manager, async (names = MIGRATIONS.map(({ name }) => name)) => {
        const unknown = (await executor.getExecutedMigrations()).find(({ name }) => !names.includes(name));
        if (unknown) {
          throw new SetupError(
            `This database belongs to a newer Parallax (it has migration ${unknown.name}). Upgrade.`,
          );
        }
        dataSource.migrations.splice(0, Infinity, ...all.filter(({ constructor }) => names.includes(constructor.name)));
        await executor.executePendingMigrations();
      });
    });
  } finally {
    await dataSource.destroy();
  }
}

/** Brings the schema up to date, once however many replicas start together. Returns the installation's id. */
export function migrate(connection: Connection): Promise<string> {
  return migrating(connection, async (manager, migrateAll) => {
    await migrateAll();
    const [{ id }] = await manager.query<[{ id: string }]>('SELECT id FROM installation');
    return id;
  });
}
