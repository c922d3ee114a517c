import {
  findSecretKey,
  lostSecretKey,
  makeSecretKey,
  secretKeyPath,
  type Logger,
  type Settings,
} from '#platform/config';
import { withClient, type Connection } from '#platform/database';

/** Each start encrypts the config file's secrets again, so only secrets saved through the API need the old key. */
const KEY_USAGE = `SELECT EXISTS (SELECT FROM organizations) AS "wasUsed",
  EXISTS (SELECT FROM projects WHERE sealed_credentials IS NOT NULL AND managed_by <> 'config' AND removed_at IS NULL)
    OR EXISTS (SELECT FROM destinations WHERE managed_by <> 'config')
    OR EXISTS (SELECT FROM integrations WHERE sealed_token IS NOT NULL) AS "holdsSecrets"`;

/** Makes the secret key of a new installation. One that had a key never gets another silently. */
export async function provideSecretKey({ pool }: Connection, settings: Settings, logger: Logger): Promise<void> {
  if (findSecretKey(settings)) return;
  const { rows } = await withClient(pool, (client) =>
    client.query<{ wasUsed: boolean; holdsSecrets: boolean }>(KEY_USAGE),
  );
  const { wasUsed, holdsSecrets } = rows[0]!;
  // A replica that shares this folder may have made the key meanwhile.
  if (findSecretKey(settings)) return;
  const { dataDir, databaseUrl } = settings;
  // On Postgres, a container may lose its data folder as long as the config file holds all of its secrets.
  if (wasUsed && (holdsSecrets || !databaseUrl)) throw lostSecretKey(dataDir, 'missing');
  makeSecretKey(dataDir);
  if (!wasUsed) return;
  logger.warn(
    `This database was used with another secret key, so a new one was made in ${secretKeyPath(dataDir)}. ` +
      'Earlier run keys and signatures on gates do not hold under it. Give every server the same PARALLAX_SECRET_KEY.',
  );
}
