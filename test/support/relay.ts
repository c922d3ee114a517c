import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** A loopback TCP proxy before a test's own server, which can stall or drop what passes through it. */
export class Relay {
  links = new Set();
  isFrozen = false;
  isRefusing = false;

  static async before(serverUrl) {
    const relay = new Relay();
    const url = new URL(serverUrl);
    const target = { host: url.hostname, port: Number(url.port) };
    relay.server = createServer({ noDelay: true }, (client) => relay.link(client, target)).listen(0, '127.0.0.1');
    await once(relay.server, 'listening');
    relay.url = Object.assign(url, { port: relay.server.address().port }).href;
    return relay;
  }

  link(client, target) {
    if (this.isRefusing) return client.destroy();
    const server = connect({ ...target, noDelay: true });
    const link = { sockets: [client, server], listens: false, isDead: false };
    this.links.add(link);
    client.on('data', (bytes) => (link.listens ||= bytes.includes('LISTEN')));
    for (const [from, to] of [link.sockets, [server, client]]) {
      from.on('data', (bytes) => link.isDead || to.write(bytes));
      from.on('error', () => undefined).on('close', () => (to.destroy(), this.links.delete(link)));
      if (this.isFrozen) from.pause();
    }
  }

  freeze(isFrozen = true) {
    this.isFrozen = isFrozen;
    for (const { sockets } of this.links) for (const socket of sockets) socket[isFrozen ? 'pause' : 'resume']();
  }

  refuse(isRefusing = true) {
    this.isRefusing = isRefusing;
    if (isRefusing) for (const { sockets } of this.links) sockets[0].destroy();
  }

  /** The chosen connections stay open, and pass nothing on ever again. */
  deafen(isChosen = () => true) {
    for (const link of this.links) link.isDead ||= isChosen(link);
  }

  close() {
    this.refuse();
    return once(this.server.close(), 'close');
  }
}
