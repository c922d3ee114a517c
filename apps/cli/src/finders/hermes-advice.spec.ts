import { HermesSimulator } from '#simulators';
import { writeFiles } from '../../../../test/support/files.js';
import { freePort } from '../../../../test/support/product.js';
import { scratchFolder } from '../../../../test/support/storage.js';
import { probeProfile } from '../init/hermes-probe.js';
import { findHermesProfiles } from './hermes-install.js';

const [ROOT_KEY, OWN_KEY] = ['default-key-0123456789', 'product-key-0123456789'];
const KEYED = { 'profiles/product/.env': `API_SERVER_KEY=${OWN_KEY}` };
const KEYLESS = { 'profiles/product/SOUL.md': '' };
const MULTIPLEXED = { 'config.yaml': 'gateway: { multiplex_profiles: true }' };
let hermes;

/** What `init` makes of the profile `product`, behind a default gateway that is so simulated, or is down. */
async function trialOf(files, gateway = undefined) {
  hermes = gateway && (await HermesSimulator.start({ profiles: { default: { apiKey: ROOT_KEY } }, ...gateway }));
  const port = hermes ? new URL(hermes.url).port : await freePort();
  const home = writeFiles(scratchFolder(), { '.env': `API_SERVER_KEY=${ROOT_KEY}\nAPI_SERVER_PORT=${port}`, ...files });
  return probeProfile(findHermesProfiles(home).find(({ name }) => name === 'product'));
}

afterEach(() => hermes?.close());

it.each([
  ['has a key', KEYED, /does not serve.*Give product API_SERVER_PORT=8643 in .*Run "hermes -p product gateway"/],
  ['has no key', KEYLESS, /no key.*API_SERVER_KEY.*API_SERVER_PORT=8643.*hermes -p product gateway/],
  ["has the default profile's key", { 'profiles/product/.env': `API_SERVER_KEY=${ROOT_KEY}` }, /does not serve/],
])(
  'advises a gateway of its own up to 0.20, and never multiplexing, for a profile that %s',
  async (_, files, advice) => {
    const { address, report } = await trialOf(files, { dialect: 'A', soleProfile: 'default' });
    expect({ address, report }).toEqual({ address: undefined, report: expect.stringMatching(advice) });
    expect(report).not.toContain('multiplex');
  },
);

it("reaches a profile of a multiplexing 0.19 with the default profile's key", async () => {
  const profiles = { default: { apiKey: ROOT_KEY }, product: { apiKey: OWN_KEY } };
  expect(await trialOf({ ...KEYLESS, ...MULTIPLEXED }, { dialect: 'A', profiles })).toMatchObject({
    works: true,
    address: { baseUrl: hermes.baseUrl('product'), apiKey: ROOT_KEY },
  });
});

it('has multiplexing turned off before it advises a key, which would stop an old gateway', async () => {
  const { report } = await trialOf({ ...KEYLESS, ...MULTIPLEXED }, { dialect: 'A' });
  expect(report).toMatch(/multiplex_profiles to false.*API_SERVER_KEY/);
});

it('says why a gateway did not start, and adds no address that the cure would change', async () => {
  const exit_reason = "Profile 'product' enables the port-binding platform 'api_server'";
  const state = { 'gateway_state.json': JSON.stringify({ gateway_state: 'startup_failed', exit_reason }) };
  const { address, report } = await trialOf({ ...KEYED, ...MULTIPLEXED, ...state });
  expect(address).toBeUndefined();
  expect(report).toContain(exit_reason);
  expect(report).toMatch(/multiplex_profiles to false.*hermes -p product gateway/);
});

it("advises Hermes' own checked migration from 0.21 on", async () => {
  expect((await trialOf(KEYED, { dialect: 'C' })).report).toContain('hermes gateway migrate --multiplex');
});

it('gives both ways when no gateway is up to tell its version', async () => {
  expect((await trialOf(KEYED)).report).toMatch(
    /Up to 0.20: .*hermes -p product gateway.*\n.*0.21 on: Run "hermes gateway"/,
  );
});
