import { once } from 'node:events';
import { createServer } from 'node:http';
import { HermesSimulator } from '#simulators';
import { diagnoseHermes } from './diagnosis.js';

const apiKey = 'hermes-key-0123456789';

it.each(['A', 'B', 'C'])(
  'tells a wrong key, an unserved profile and a gateway that is down apart in dialect %s',
  async (dialect) => {
    const hermes = await HermesSimulator.start({ dialect, profiles: { default: { apiKey }, product: { apiKey } } });
    const product = { baseUrl: hermes.baseUrl('product'), apiKey };
    try {
      expect(await diagnoseHermes(product, ['product'])).toMatchObject({ kind: 'ready', dialect });
      expect(await diagnoseHermes({ ...product, apiKey: 'another' })).toMatchObject({ kind: 'wrong_key' });
      expect(await diagnoseHermes({ baseUrl: hermes.baseUrl('other'), apiKey })).toMatchObject({ kind: 'unserved' });
      expect(await diagnoseHermes(product, ['review'])).toMatchObject({ kind: 'other_profile' });
      expect(hermes.runs).toEqual([]);
    } finally {
      await hermes.close();
    }
    expect(await diagnoseHermes(product)).toMatchObject({ kind: 'down' });
  },
);

it.each([apiKey, 'another-key'])(
  'sees that a gateway which ignores the prefix does not serve the profile, given %s',
  async (key) => {
    const hermes = await HermesSimulator.start({
      dialect: 'A',
      soleProfile: 'review',
      profiles: { review: { apiKey } },
    });
    const diagnosis = await diagnoseHermes({ baseUrl: `${hermes.url}/p/product`, apiKey: key });
    const own = await diagnoseHermes({ baseUrl: `${hermes.url}/p/review`, apiKey });
    await hermes.close();
    expect([diagnosis.kind, own.kind]).toEqual(['unserved', 'ready']);
  },
);

it('shows the key to nothing but an API server', async () => {
  const seen = [];
  const listener = createServer((request, response) => {
    seen.push(request.headers.authorization);
    response.end(JSON.stringify({ status: 'ok', platform: 'webhook' }));
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const diagnosis = await diagnoseHermes({ baseUrl: `http://127.0.0.1:${listener.address().port}`, apiKey });
  listener.close();
  expect(diagnosis).toMatchObject({ kind: 'not_hermes', problem: expect.stringContaining('webhook listener') });
  expect(seen.join()).not.toContain(apiKey);
});
