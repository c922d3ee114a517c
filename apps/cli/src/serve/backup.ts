import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  createLogger,
  findSecretKey,
  makeSecretKey,
  readEnvironment,
  readSettings,
  secretKeyPath,
  SetupError,
} from '#platform/config';
import {
  connect,
  createEmbedded,
  keyCheckOf,
  readBackupHeader,
  restoreBackup,
  snapshotFolder,
  writeBackup,
  type BackupHeader,
  type Connection,
} from '#platform/database';
import { Output } from '../client/output.js';
import { shownPath } from '../invocation.js';
import { assertDatabaseIsFree } from './offline.js';

const SILENT = createLogger({ level: 'silent' });

const rowsIn = ({ tables }: BackupHeader) => Object.values(tables).reduce((sum, count) => sum + count, 0);

const answerFor = (file: string, header: BackupHeader) => ({
  file,
  createdAt: header.createdAt,
  rows: rowsIn(header),
  tables: header.tables,
});

export async function backup(typed: string, { json }: { json?: boolean }): Promise<void> {
  const file = shownPath(typed);
  const settings = readSettings(readEnvironment());
  const { dataDir, secretKey } = settings;
  if (existsSync(file)) throw new SetupError(`${file} exists, and a backup replaces nothing. Choose another name.`);
  assertDatabaseIsFree(
    settings,
    `Stop Parallax first, or copy the latest file in ${snapshotFolder(dataDir)}, which is a backup too.`,
  );
  const connection = await connect(settings, SILENT);
  const header = await writeBackup(connection.pool, settings, file).finally(() => connection.close());
  const key = secretKey || !header.keyCheck ? "the server's PARALLAX_SECRET_KEY" : secretKeyPath(dataDir);
  new Output(json).result(answerFor(file, header), () => [
    `Wrote ${rowsIn(header)} rows to ${file}.`,
    `The secret key is not in it, and the stored tokens cannot be read without that. Keep ${key} too, apart from the backup, and your config file.`,
  ]);
}

export async function restore(typed: string, options: { withoutSecretKey?: boolean; json?: boolean }): Promise<void> {
  const file = shownPath(typed);
  const settings = readSettings(readEnvironment());
  const { dataDir, databaseUrl } = settings;
  if (!existsSync(file)) throw new SetupError(`There is no file ${file}.`);
  const header = await readBackupHeader(file);
  if (header.keyCheck && header.keyCheck !== keyCheckOf(settings) && !options.withoutSecretKey) {
    throw new SetupError(
      `The backup was made under another secret key. Copy its secret.key to ${secretKeyPath(dataDir)}, or set PARALLAX_SECRET_KEY to its text.\nIf it is lost, give --without-secret-key, and save each token again afterwards.`,
    );
  }
  const folder = join(dataDir, 'database');
  if (!databaseUrl && existsSync(folder))
    throw new SetupError(`A restore replaces nothing. Stop Parallax, and move ${folder} aside first.`);
  const fill = (connection: Connection) => restoreBackup(connection, file, header);
  if (databaseUrl) {
    const connection = await connect(settings, SILENT);
    await fill(connection).finally(() => connection.close());
  } else {
    await createEmbedded(dataDir, SILENT, fill);
  }
  // A new key is made now, since a start would refuse to run with the key missing.
  if (options.withoutSecretKey && !findSecretKey(settings)) makeSecretKey(dataDir);
  new Output(options.json).result(answerFor(file, header), () => [
    `Restored ${rowsIn(header)} rows, as of ${header.createdAt}.`,
    'Parallax will start paused. Look at "parallax queue", and then "parallax resume --all".',
  ]);
}
