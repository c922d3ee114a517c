import { once } from 'node:events';
import { createServer } from 'node:net';

/** The port is below the range that the kernel hands out, so no other socket takes it while a server is down. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = 10_000 + Math.floor(Math.random() * 20_000);
    const probe = createServer().listen(port, '127.0.0.1');
    if (!(await once(probe, 'listening').catch(() => false))) continue;
    await once(probe.close(), 'close');
    return port;
  }
}
