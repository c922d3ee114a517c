import fc from 'fast-check';
import { maskSecrets, maskSoFar } from './masking.js';
import { secretsInVariables } from './secret-values.js';

const PEM =
  '-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0B\nAQEFAASCBKcwggSjAgEAAoIB\nAQ==\n-----END PRIVATE KEY-----';

it.each([
  ['GH_TOKEN', 'plain-words-only', '[secret]'],
  ['PGPASSWORD', 'correct horse battery', '[secret]'],
  ['SECRET_KEY_BASE', 'plain-words-only', '[secret]'],
  ['AWS_SECRET_ACCESS_KEY', '/x7Kd/72LmQ4+dummy', '[secret]'],
  ['AWS_ACCESS_KEY_ID', 'AKIA0DUMMY0DUMMY0000', '[secret]'],
  ['STRIPE', 'sk_live_4eC39HqLyjWD', '[secret]'],
  ['HEROKU', '01234567-89ab-cdef-0123-456789abcdef', '[secret]'],
  ['SIGNER', PEM, '[secret]'],
  ['ALERT_HOOK', 'https://example.com/T01/x9Kd72LmQ4', '[secret]'],
  ['FILE_DB_URL', 'postgres://app:swordfish@db/shop', 'postgres://app:[secret]@db/shop'],
  ['FILE_DB_URL', 'postgres://app:p@ss-word@db/shop', 'postgres://app:[secret]@db/shop'],
  ['HTTPS_PROXY', 'http://ada:hunter2@proxy:3128', 'http://[secret]@proxy:3128'],
  ['SENTRY_DSN', 'https://0a1b2c3d4e5f@example.com/1', 'https://[secret]@example.com/1'],
  ['FEED_URL', 'https://example.com/?page=1&api_key=swordfish', 'https://example.com/?page=1&api_key=[secret]'],
  ['CONNECTION', 'Server=db;Password=swordfish;', 'Server=db;Password=[secret];'],
  ['SETTINGS', '{"model":"big-model","apiKey":"swordfish"}', '{"model":"big-model","apiKey":"[secret]"}'],
])('%s=%s is masked', (name, value, shown) =>
  expect(maskSecrets(value, secretsInVariables({ [name]: value }))).toBe(shown),
);

it('takes no ordinary value for a secret', () => {
  const ordinary = {
    PATH: '/nix/store/0a1b2c3d4e5f6a7b8c9d0a1b2c3d4e5f-node/bin:/usr/bin',
    HOME: '/Users/ada',
    NOTES: '/tmp/notes-x9Kd72LmQ4',
    SSH_AUTH_SOCK: '/run/user/1000/ssh',
    GOOGLE_APPLICATION_CREDENTIALS: '/etc/gcp.json',
    GIT_AUTHOR_NAME: 'Ada Lovelace',
    GIT_CONFIG_KEY_0: 'safe.directory',
    LLM: 'us.anthropic.claude-sonnet-4-5-20250929-v1:0',
    AWS_REGION: 'ap-southeast-2',
    TARGET: 'x86_64-unknown-linux-gnu',
    NODE_ENV: 'production',
    NODE_OPTIONS: '--max-old-space-size=4096',
    MAX_THINKING_TOKENS: '10000000',
    GREETING: 'Basic arithmetic is welcome',
    TOKEN_URL: 'https://login.example.com/oauth2/token',
    REMOTE: 'ssh://git@example.com/acme/shop.git',
    REDIS_URL: 'redis://localhost:6379',
    DATABASE_URL: 'postgres://postgres:postgres@localhost/test',
    POSTGRES_PASSWORD: 'postgres',
    OPENCODE_CONFIG_CONTENT: '{"apiKey":"{env:MY_API_KEY}"}',
  };
  expect(secretsInVariables(ordinary)).toEqual([]);
});

it.each([
  'a%20b%2F%22c%27%C3%A9%2B1',
  "a%20b%2F%22c'%C3%A9%2B1",
  'a+b%2F%22c%27%C3%A9%2B1',
  'a%20b/%22c%27%C3%A9%2B1',
  String.raw`a b/\"c'é+1`,
  String.raw`a b/\"c'\u00e9+1`,
  String.raw`a b/\\\"c'é+1`,
  String.raw`a b/"c'\''é+1`,
])('finds a secret that is spelt %s', (spelt) => expect(maskSecrets(`<${spelt}>`, [`a b/"c'é+1`])).toBe('<[secret]>'));

it('masks the lines of a key one by one, but not the lines that every key has', () =>
  expect(maskSecrets(PEM.replaceAll('\n', ' '), [PEM])).toBe(
    '-----BEGIN PRIVATE KEY----- [secret] [secret] AQ== -----END PRIVATE KEY-----',
  ));

it('masks a text in pieces as it masks it whole', () => {
  const secrets = [PEM, 'hunter2-hunter2', 'hunter2-hunter2-and-more', 'ends like h', 'a/b c/d e/f', '9 begins so'];
  const words = [...secrets, 'a%2Fb%20c%2Fd%20e%2Ff', `prx_run_${'9'.repeat(48)}`, 'hunt', 'plain'];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...words)), fc.integer({ min: 1, max: 40 }), (said, size) => {
      const text = said.join(' ');
      let [shown, rest] = ['', ''];
      for (let start = 0; start < text.length; start += size) {
        const { ready, withheld } = maskSoFar(rest + text.slice(start, start + size), secrets);
        [shown, rest] = [shown + ready, withheld];
      }
      expect(shown + maskSecrets(rest, secrets)).toBe(maskSecrets(text, secrets));
    }),
    { seed: 1 },
  );
});
