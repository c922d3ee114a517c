import { once } from 'node:events';
import { get } from 'node:http';
import express from 'express';
import { RequestsUnderWay } from './requests-under-way.js';

it('does not wait for a request whose client left before it was admitted', async () => {
  const requests = new RequestsUnderWay();
  const app = express();
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  const client = get(`http://127.0.0.1:${server.address().port}/`).on('error', () => undefined);
  await new Promise((resolve) => {
    app.use((_request, response, next) => {
      response.once('close', () => setImmediate(next));
      client.destroy();
    });
    app.use(requests.admit, resolve);
  });
  server.close();
  expect(requests.count).toBe(0);
});
