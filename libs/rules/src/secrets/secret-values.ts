import { SHORTEST_SECRET } from './masking.js';

const SECRET_WORD =
  /(KEYS?|TOKEN|SECRETS?|PASSWORDS?|PASSWD|PASSPHRASE|CREDENTIALS?|COOKIE)(_|\d|$)|(^|_)(PASS|PAT|AUTH|AUTHORIZATION|HEADERS|SALT|SIG|SIGNATURE)(_|$)|_PWD?$/;

/** The last word of a name that describes something, as in `TOKEN_FILE` or `ANTHROPIC_MODEL`. */
const DESCRIBING_WORD =
  /(PATH|HOME|DIR|ROOT|FILE|SOCK|_URL|_URI|ENDPOINT|HOST|PORT|MODEL|REGION|NAME|USER|EMAIL|_ID|_ARN|VERSION|_SHA|COMMIT|IMAGE|BRANCH|BUCKET|PROJECT|PROFILE|_ENV|_TYPE|_MODE|METHOD|PROVIDER|BACKEND|PREFIX|_TTL|SECONDS)$/;

const PUBLIC_NAME = /PUBLIC_KEY$|PUBLISHABLE|^NEXT_PUBLIC_|^GIT_CONFIG_KEY_|^(CACHE|SORT|PARTITION|PRIMARY)_KEY$/;

/** Test databases use these passwords, so they also appear in repositories and must not count as secrets. */
const STOCK_PASSWORD =
  /^(postgres(ql)?|password|pass|secret|changeme|example|test|root|admin|guest|minioadmin|disabled|required|optional|undefined)$/i;

/** This is stricter than "begins with a slash", because one base64 key in 64 begins with one. */
const PATH = /^((~|\.\.?)\/|\/[A-Za-z][a-z_.-]+\d*\/)[^\n+=]*$/;

const URL_START = /^[a-z][a-z\d+.:-]*:\/\//i;
const URL_LOGIN = /:\/\/([^\s:/@"']*)(?::([^\s/"]*))?@/g;
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;
const JSON_FIELD = /"([\w-]{1,100})"\s*:\s*("(?:[^"\\]|\\.)*")/g;
const ASSIGNMENT = /(?<![\w-])([\w-]{1,100})(?:=|: )(?=([^\s;&,"']+))/g;
const HEADER_TOKEN = /\b(?:Bearer|Basic) ([\w.~+/=-]+)/g;

const inCapitals = (name: string) =>
  name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replaceAll('-', '_')
    .toUpperCase();

/** Whether the name of a variable, a field or a flag says that its value is a secret. */
export function isSecretName(name: string): boolean {
  const words = inCapitals(name);
  return SECRET_WORD.test(words) && !DESCRIBING_WORD.test(words) && !PUBLIC_NAME.test(words);
}

/** Whether a text looks random. Joined words, versions and dates do not, such as `x86_64-linux-gnu`. */
function looksGenerated(text: string): boolean {
  const count = (piece: string, pattern: RegExp) => piece.match(pattern)?.length ?? 0;
  const isRandom = (piece: string) =>
    /\d{10}/.test(piece) ||
    (piece.length >= 8 && count(piece, /\d+|\D+/g) >= 4) ||
    (piece.length >= 16 && (/\d\D|\d{5}/.test(piece) || count(piece, /[A-Z]+|[a-z]+/g) > piece.length * 0.4)) ||
    piece.length >= 32;
  const isPasswordLike = [/\d/, /[a-z]/i, /[!#$%^&]/].every((kind) => kind.test(text));
  return isPasswordLike || UUID.test(text) || text.split(/[^A-Za-z\d]+/).some(isRandom);
}

function decodedOrAsIs(text: string, decode: (text: string) => string): string {
  try {
    return decode(text);
  } catch {
    return text;
  }
}

const decoded = (text: string) => decodedOrAsIs(text, decodeURIComponent);

function secretsOfLogin(user: string, password: string): string[] {
  if (!password || password === 'x-oauth-basic') return looksGenerated(user) ? [user] : [];
  if (password === user || STOCK_PASSWORD.test(password)) return [];
  // `curl -v` prints a login as it is sent.
  const header = Buffer.from(decoded(`${user}:${password}`)).toString('base64');
  // A password too short to be masked alone is masked together with its user.
  return [password.length < SHORTEST_SECRET ? `${user}:${password}` : password, decoded(password), header];
}

const isMaskable = (secret: string) => secret.length >= SHORTEST_SECRET && !STOCK_PASSWORD.test(secret);

/** The secrets inside a text that is otherwise ordinary: a URL, a connection string, a header or JSON. */
export function secretsWithin(text: string): string[] {
  const fields = [
    ...Array.from(text.matchAll(JSON_FIELD), ([, name = '', quoted = '']) => ({
      name,
      value: decodedOrAsIs(quoted, (json) => JSON.parse(json) as string),
    })),
    ...Array.from(text.matchAll(ASSIGNMENT), ([, name = '', value = '']) => ({ name, value })),
  ];
  return [
    ...[...text.matchAll(URL_LOGIN)].flatMap(([, user = '', password = '']) => secretsOfLogin(user, password)),
    ...Array.from(text.matchAll(HEADER_TOKEN), ([, token = '']) => token).filter(looksGenerated),
    // `$NAME`, `{env:NAME}` and `{file:PATH}` only say where a secret is.
    ...fields
      .filter(({ name, value }) => isSecretName(name) && !PATH.test(value) && !/^\$[{(A-Z_]|\{(env|file):/.test(value))
      .flatMap(({ value }) => [value, decoded(value)]),
  ].filter(isMaskable);
}

function isWhollySecret(name: string, value: string): boolean {
  const words = inCapitals(name);
  if (PATH.test(value) || PUBLIC_NAME.test(words)) return false;
  if (isSecretName(name) || /^-----BEGIN [A-Z ]*PRIVATE KEY/.test(value)) return true;
  // A webhook's address is its own password.
  if (URL_START.test(value)) return /hook/i.test(name + value) && value.split('/').slice(3).some(looksGenerated);
  if (DESCRIBING_WORD.test(words) && !SECRET_WORD.test(words)) return false;
  return value.split(/\r?\n/).some((line) => !/[\s{]/.test(line) && looksGenerated(line));
}

/**
 * The secrets that these variables hold. A commit with one of them is not pushed, so an ordinary value that is taken
 * for a secret does harm too. docs/secrets.md states the rule.
 */
export function secretsInVariables(variables: Record<string, string | undefined> = {}): string[] {
  const secrets = Object.entries(variables).flatMap(([name, written = '']) => {
    const value = written.trim();
    return [...(isWhollySecret(name, value) ? [value] : []), ...secretsWithin(value)];
  });
  return [...new Set(secrets.filter(isMaskable))];
}
