import { Child } from '../support/child.js';
import { scratchFolder } from '../support/cleanup.js';
import { freePort, LOOPBACK } from '../support/loopback.js';

/** A throw-away Redis that saves nothing. Resolves to its URL. */
export async function startRedis({ redis, env }) {
  const port = await freePort();
  const flags = ['--bind', LOOPBACK, '--port', String(port), '--save', ''];
  await new Child(redis, flags, { env, cwd: scratchFolder('redis') }).untilOutput(/Ready to accept connections/);
  return `redis://${LOOPBACK}:${port}`;
}
