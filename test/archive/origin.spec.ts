import { once } from 'node:events';
import { request } from 'node:http';
import { useWorld } from '../support/world.js';

const world = useWorld({ idleAgents: 4 });
const BROWSER = { 'user-agent': 'Mozilla/5.0 (KHTML, like Gecko)' };

/** `fetch` would not send a Host of our choosing. */
async function statusOf(method, path, headers) {
  const [response] = await once(request(world.product.url + path, { method, headers, agent: false }).end(), 'response');
  response.destroy();
  return response.statusCode;
}

async function operations() {
  const { paths } = (await world.product.http('GET', '/docs-json')).body;
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => [method.toUpperCase(), path.replace(/\{\w+\}/g, 'any')]),
  );
}

describe('the origin guard', () => {
  it('refuses a foreign page everything, even with a key', async () => {
    const pages = [
      '/',
      '/config.json',
      '/assets/a.js',
      '/docs',
      '/docs-json',
      '/health',
      '/metrics',
      '/queues/api/queues',
    ];
    const others = [
      ...pages.map((path) => ['GET', path]),
      ...['/v1/agent/mcp', '/queues/sign-in'].map((path) => ['POST', path]),
    ];
    const rebound = `rebound.example:${world.product.env.PARALLAX_PORT}`;
    const foreign = [
      { origin: 'https://elsewhere.example' },
      { 'sec-fetch-site': 'cross-site', 'sec-fetch-mode': 'no-cors' },
      { host: rebound, origin: `http://${rebound}` },
      { host: rebound },
    ];
    const authorization = `Bearer ${world.product.adminKey}`;
    const all = [...(await operations()).filter(([, path]) => !path.startsWith('/webhooks')), ...others];
    expect(all.length).toBeGreaterThan(100);
    for (const [method, path] of all) {
      const statuses = await Promise.all(
        foreign.map((headers) => statusOf(method, path, { ...BROWSER, authorization, ...headers })),
      );
      expect([method, path, statuses]).toEqual([method, path, [403, 403, 403, 403]]);
    }
  });

  it('lets in a proxy, a Tailscale name, a script and a webhook', async () => {
    const authorization = `Bearer ${world.product.adminKey}`;
    for (const headers of [
      { ...BROWSER, host: 'fleet.example', origin: 'https://fleet.example' },
      { ...BROWSER, host: 'mini.tail1.ts.net', origin: 'http://mini.tail1.ts.net' },
      { host: 'fleet.example' },
    ])
      expect(await statusOf('GET', '/v1/agents', { authorization, ...headers })).toBe(200);
    const { pathname } = new URL((await (await world.stage({ webhook: false })).project()).webhookUrl);
    expect(await statusOf('POST', pathname, { ...BROWSER, host: 'hooks.example' })).toBe(401);
    expect(await statusOf('POST', pathname, { origin: 'https://elsewhere.example' })).toBe(403);
  });

  it('opens no stream to a key in the address', async () => {
    const streams = (await operations()).filter(([, path]) => path.endsWith('/stream'));
    expect(streams.length).toBeGreaterThanOrEqual(3);
    for (const [method, path] of streams)
      expect(await statusOf(method, `${path}?access_token=${world.product.adminKey}`, {})).toBe(401);
  });
});
