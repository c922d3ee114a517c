import type { Socket } from 'node:net';
import pg from 'pg';
import { DEFAULT_DATABASE_CONNECTIONS, SetupError, type Logger, type Settings } from '#platform/config';
import { messageOf } from '#rules';
import type { Connection } from '../connection.js';
import { DiskSpace } from '../disk-space.js';
import { adviceFor } from '../errors.js';
import { Listener } from '../listener.js';
import { poolingFor, withClient } from '../preparing-client.js';

const LONGEST_SILENCE_MS = 120_000;

/** These are statements, because poolers refuse or drop the startup parameter `options`, and the URL may set it too. */
const QUEUE_SESSION = 'SET search_path = bullmq; SET synchronous_commit = off';

/** `pg` checks the certificate in these modes, but warns at each start that its next version will not. */
function withCertificateChecked(url: string): string {
  if (/[?&]uselibpqcompat=true/.test(url)) return url;
  return url.replace(/(?<=[?&]sslmode=)(prefer|require|verify-ca)(?=&|$)/, 'verify-full');
}

/** A proxy can keep a connection open and pass nothing on. Its statement would then hold a place in the pool for ever. */
export function cutWhenSilent(client: pg.ClientBase, ms = LONGEST_SILENCE_MS): void {
  const { connection } = client as pg.Client;
  const socket = connection.stream as Socket;
  let answeredUpTo = socket.bytesWritten;
  connection.prependListener('readyForQuery', () => (answeredUpTo = socket.bytesWritten));
  socket.setTimeout(ms).on('timeout', () => {
    if (socket.bytesWritten > answeredUpTo) socket.destroy(new Error(`The database was silent for ${ms / 1000} s.`));
  });
}

export async function openPostgres(
  url: string,
  { databaseConnections = DEFAULT_DATABASE_CONNECTIONS, redisUrl }: Partial<Settings>,
  logger: Logger,
): Promise<Connection> {
  const disk = new DiskSpace();
  const config = {
    ...poolingFor(disk),
    connectionString: withCertificateChecked(url),
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    connectionTimeoutMillis: 30_000,
  };
  await withClient(config, () => Promise.resolve()).catch((error: unknown) => {
    const cause = `Cannot connect to the database of DATABASE_URL: ${messageOf(error)}`;
    throw new SetupError([cause, adviceFor(error)].filter(Boolean).join('\n'));
  });
  // Nothing holds one connection while it waits for another, so no size of either pool can deadlock.
  const pooled = databaseConnections - 1;
  const forQueues = redisUrl ? 0 : Math.max(1, Math.round(pooled / 4));
  const prepareForQueues = (client: pg.ClientBase) => {
    cutWhenSilent(client);
    return client.query(QUEUE_SESSION);
  };
  const listener = new Listener(config, logger);
  return {
    pool: { ...config, max: pooled - forQueues, onConnect: cutWhenSilent },
    // oxlint-disable-next-line typescript/no-misused-promises -- The pool awaits it, though its types do not say so.
    queuePool: { ...config, max: forQueues, onConnect: prepareForQueues },
    listener,
    disk,
    close: () => listener.close(),
  };
}
