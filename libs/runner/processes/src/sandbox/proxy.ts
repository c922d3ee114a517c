import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import type { AddressInfo, Socket } from 'node:net';
import { join } from 'node:path';
import { matchesDomainPatternWithPort } from '@anthropic-ai/sandbox-runtime/dist/sandbox/domain-pattern.js';
import { createHttpProxyServer } from '@anthropic-ai/sandbox-runtime/dist/sandbox/http-proxy.js';
import {
  canonicalizeHost,
  isValidHost,
  resolveParentProxy,
} from '@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js';

export interface Proxy {
  /** On Linux, where the process has a network of its own. */
  socket?: string;
  /** On macOS, where it shares the machine's, and so needs a password. */
  port?: number;
  token?: string;
  close(): Promise<void>;
}

/**
 * Starts the proxy that is one process's only way to the network. The library's manager has a single list of hosts, so it
 * cannot be shared.
 */
export async function startProxy(hosts: string[], onRefusal: (address: string) => void): Promise<Proxy> {
  const isLinux = process.platform === 'linux';
  const token = isLinux ? undefined : randomBytes(16).toString('hex');
  const server = createHttpProxyServer({
    parentProxy: resolveParentProxy(),
    proxyAuthToken: token,
    filter(port, given) {
      const host = isValidHost(given) ? canonicalizeHost(given) : undefined;
      if (!host) return false;
      if (hosts.some((pattern) => matchesDomainPatternWithPort(host, port, pattern))) return true;
      onRefusal(port === 443 ? host : `${host}:${port}`);
      return false;
    },
  });
  const connections = new Set<Socket>();
  server.on('connection', (socket: Socket) => connections.add(socket.once('close', () => connections.delete(socket))));

  // A socket's path must be short and plain, which the data folder's need not be.
  const folder = isLinux ? await realpath(await mkdtemp('/tmp/parallax-proxy-')) : undefined;
  const socket = folder && join(folder, 'socket');
  await once(socket ? server.listen(socket) : server.listen(0, '127.0.0.1'), 'listening');
  return {
    socket,
    port: socket ? undefined : (server.address() as AddressInfo).port,
    token,
    async close() {
      server.close();
      for (const connection of connections) connection.destroy();
      if (folder) await rm(folder, { recursive: true, force: true });
    },
  };
}
