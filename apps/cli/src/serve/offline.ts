import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { lockFolder, SetupError, type Settings } from '#platform/config';

/** Guards a verb that opens the database itself. `advice` is shown when a server is using the embedded one. */
export function assertDatabaseIsFree({ dataDir, databaseUrl }: Settings, advice: string): void {
  if (databaseUrl) return;
  // Opening a missing database would create an empty one.
  if (!existsSync(join(dataDir, 'database'))) {
    throw new SetupError(
      `There is no database in ${dataDir}. Set PARALLAX_DATA_DIR or DATABASE_URL as for the server.`,
    );
  }
  try {
    lockFolder(dataDir, 'database')();
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    throw new SetupError(`The embedded database in ${dataDir} is in use. ${advice}`);
  }
}
