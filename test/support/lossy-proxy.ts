import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { buffer } from 'node:stream/consumers';

/** A loopback HTTP proxy before a test's own server, which can lose an answer after the server has given it. */
export class LossyProxy {
  losses = [];

  static async before(serverUrl) {
    const proxy = new LossyProxy();
    proxy.server = createServer((asked, reply) => proxy.pass(serverUrl, asked, reply).catch(() => reply.destroy()));
    await once(proxy.server.listen(0, '127.0.0.1'), 'listening');
    proxy.url = `http://127.0.0.1:${proxy.server.address().port}`;
    return proxy;
  }

  /** Loses the answer to the next call whose path or body has `text`. `how` gets the response and the real answer. */
  lose(text, how = (reply) => reply.destroy()) {
    this.losses.push({ text, how });
  }

  async pass(serverUrl, asked, reply) {
    const { method, headers, url } = asked;
    const body = await buffer(asked);
    const [answer] = await once(request(serverUrl + url, { method, headers, agent: false }).end(body), 'response');
    const given = await buffer(answer);
    if (this.losses.length && (url + body).includes(this.losses[0].text)) await this.losses.shift().how(reply, given);
    else reply.writeHead(answer.statusCode, answer.headers).end(given);
  }

  close() {
    this.server.closeAllConnections();
    return once(this.server.close(), 'close');
  }
}
