import { once } from 'node:events';
import { get } from 'node:http';
import { text } from 'node:stream/consumers';
import express from 'express';
import { eventually } from '../../../../test/support/eventually.js';
import { serveEvents } from './event-stream.js';

let server;
afterEach(() => (server.closeAllConnections(), server.close()));

async function open({ isAllowed = async () => true, ...source }, keepAliveMs = undefined) {
  const seen = { subscribers: 0 };
  const subscribe = () => (seen.subscribers++, () => seen.subscribers--);
  const app = express().get('/', (_request, response) => {
    seen.sending = response;
    return serveEvents(
      response,
      { subscribe, access: { isAllowed, subscribe: () => () => {} }, read: async function* () {}, ...source },
      keepAliveMs,
    );
  });
  await once((server = app.listen(0, '127.0.0.1')), 'listening');
  [seen.response] = await once(get(`http://127.0.0.1:${server.address().port}`), 'response');
  return seen;
}

it('reads no faster than the client, and loses nothing by waiting', async () => {
  let read = 0;
  const { sending, response } = await open({
    async *read() {
      while (read < 400) yield { id: ++read, data: { type: 'entry', text: 'x'.repeat(100_000) } };
      yield { data: { type: 'end' } };
    },
  });
  await eventually(() => expect(sending.socket.writableLength).toBeGreaterThan(0));
  expect(read).toBeLessThan(400);
  expect(sending.writableLength).toBeLessThan(300_000);

  const body = await text(response);
  expect(body.match(/^id: /gm)).toHaveLength(400);
  expect(body.endsWith('event: end\ndata: {"type":"end"}\n\n')).toBe(true);
});

it('keeps a quiet stream alive until its key is no longer good', async () => {
  let asked = 0;
  // It is asked once at the start, and then before each keep-alive.
  const seen = await open({ isAllowed: async () => ++asked < 4 }, 10);
  let body = '';
  seen.response.on('data', (chunk) => (body += chunk));
  await once(seen.response, 'error');
  expect(body).toBe(': open\n\n: keep-alive\n\n: keep-alive\n\n');
  expect(seen.subscribers).toBe(0);
});

it('lets go of its source when the client leaves', async () => {
  const seen = await open({});
  expect(seen.subscribers).toBe(1);
  seen.response.destroy();
  await eventually(() => expect(seen.subscribers).toBe(0));
});
