import { once } from 'node:events';
import { createServer } from 'node:http';
import { createRunnerCalls } from '#sdk';
import { httpTransport } from './http-transport.js';

async function serve(handle) {
  const server = createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/prefix/`;
  return { server, url, calls: createRunnerCalls(url, httpTransport('key')) };
}

it('sends the key, an escaped path and the body', async () => {
  const { calls } = await serve(async (request, response) => {
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString());
    response.end(JSON.stringify({ path: request.url, key: request.headers.authorization, body }));
  });
  expect(await calls.runnerReport({ path: { id: 'a/b' }, body: { runnerId: '🎁' } })).toEqual({
    path: '/prefix/v1/runner/runs/a%2Fb/report',
    key: 'Bearer key',
    body: { runnerId: '🎁' },
  });
});

it.each([
  ['a refusal', 409, '{"error":"Say hello.","code":"hello_required"}', { status: 409, code: 'hello_required' }],
  ["a proxy's error page", 502, '<html>', { status: 502, code: 'http_error' }],
  ['a redirect', 301, '{}', { status: 301, code: 'http_error' }],
  ['a page that is not ours', 200, '<html>', { message: 'its answer is not that of a Parallax server' }],
])('throws for %s', async (_, status, text, error) => {
  const { calls } = await serve((_request, response) => response.writeHead(status).end(text));
  await expect(calls.runnerPoll({ body: {} })).rejects.toMatchObject(error);
});

it('takes an answer that breaks off for a server that is away', async () => {
  const { calls } = await serve((request, response) =>
    response.writeHead(200, { 'content-length': 100 }).write('{}', () => request.socket.destroy()),
  );
  await expect(calls.runnerPoll({ body: {} })).rejects.toMatchObject({ code: 'unreachable', status: undefined });
});

it('gives up on an answer that stalls when its signal aborts', async () => {
  const cut = new AbortController();
  const { calls } = await serve((_request, response) => response.write('{', () => cut.abort()));
  await expect(calls.runnerPoll({ body: {}, signal: cut.signal })).rejects.toThrow('(no answer in time)');
});
