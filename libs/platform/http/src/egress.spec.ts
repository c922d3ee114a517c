import { once } from 'node:events';
import { createServer } from 'node:http';
import { AddressPolicy, Egress } from './egress.js';

const hostOf = (host) => new URL(`http://${host}/`).hostname;

describe('which hosts an organization may name', () => {
  const policy = new AddressPolicy([]);

  it.each([
    '127.0.0.1',
    '127.1',
    '2130706433',
    '0x7f.1',
    '0177.0.0.1',
    '0.0.0.0',
    'localhost',
    'API.Localhost.',
    '10.1.2.3',
    '172.16.0.1',
    '192.168.1.1',
    '169.254.10.10',
    '100.64.0.1',
    '198.18.0.1',
    '224.0.0.1',
    '[::1]',
    '[::]',
    '[fd00::1]',
    '[fe80::1]',
    '[::ffff:10.0.0.1]',
    '[64:ff9b::10.0.0.1]',
    '[2002:a00:1::]',
  ])('not %s', (host) => expect(policy.allowsHost(hostOf(host))).toBe(false));

  it.each(['example.com', '93.184.216.34', '172.32.0.1', '[2606:4700::1]', '[64:ff9b::93.184.216.34]'])('%s', (host) =>
    expect(policy.allowsHost(hostOf(host))).toBe(true),
  );

  it('only as much of a private network as the operator allows', () => {
    const office = new AddressPolicy(['10.1.0.0/16', 'fd7a::/16']);
    const hosts = ['10.1.9.9', '[::ffff:10.1.9.9]', '[fd7a::5]', '10.2.0.1', '[fd00::5]', 'localhost'];
    expect(hosts.map((host) => office.allowsHost(hostOf(host)))).toEqual([true, true, true, false, false, false]);
  });
});

describe('a guarded request', () => {
  let server, port, paths;

  beforeEach(async () => {
    paths = [];
    server = createServer((request, response) => {
      paths.push(request.url);
      const location = `http://127.0.0.2:${port}/behind`;
      response.writeHead(request.url === '/away' ? 302 : 200, { location, connection: 'close' }).end();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    port = server.address().port;
  });
  afterEach(() => server.close());

  const causeOf = (request) => request.then(({ status }) => status).catch((error) => error.cause.message);
  const get = (ranges, owner, url) => causeOf(new Egress(ranges).fetchFor(owner)(url, {}));

  it('reaches a private address only for the config file, or within an allowed range', async () => {
    expect(await get([], 'api', `http://127.0.0.1:${port}/refused`)).toMatch(/127.0.0.1 is in a private network/);
    expect(await get([], 'config', `http://127.0.0.1:${port}/config`)).toBe(200);
    expect(await get(['127.0.0.1/32'], 'api', `http://localhost:${port}/allowed`)).toBe(200);
    expect(paths).toEqual(['/config', '/allowed']);
  });

  it('is judged by what its name resolves to', async () => {
    expect(await get(['::1/128'], 'api', `http://localhost:${port}/`)).not.toBe(200);
    expect(paths).toEqual([]);
  });

  it('is judged again after a redirect', async () => {
    expect(await get(['127.0.0.1/32'], 'api', `http://127.0.0.1:${port}/away`)).toMatch(/127.0.0.2 is in a private/);
  });
});
