import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { formatProblem, parseWith, secretsInVariables } from '#rules';
import { SetupError } from './errors.js';

/** Replaces a leading `~` with the home folder, as a shell does. */
export const expandHome = (path: string, home = homedir()) => path.replace(/^~(?=$|\/)/, () => home);

const urlOf = (protocol: RegExp, example: string) => z.url({ protocol, error: `must be a URL such as ${example}` });
const webUrl = urlOf(/^https?$/, 'https://parallax.example.com').transform((url) => url.replace(/\/+$/, ''));
const origins = z
  .string()
  .transform((list) => list.split(/[\s,]+/).filter(Boolean))
  .pipe(z.array(webUrl.refine((url) => !url.includes('*'), 'must name one origin, without a wildcard')))
  .transform((urls) => urls.map((url) => new URL(url).origin));
const anyCase = z.string().toLowerCase();

const seconds = z
  .string()
  .regex(/^[1-9]\d{0,5}$/, 'must be a whole number of seconds, such as 90')
  .transform(Number);

const network = z.union([
  z.cidrv4(),
  z.cidrv6(),
  z.ipv4().transform((ip) => `${ip}/32`),
  z.ipv6().transform((ip) => `${ip}/128`),
]);
const networks = anyCase.transform((text, context): string[] | 'all' => {
  const flag = z.stringbool().safeParse(text);
  if (flag.success) return flag.data ? 'all' : [];
  const listed = z.array(network).safeParse(text.split(/[\s,]+/).filter(Boolean));
  if (!listed.success) context.addIssue('must be true, false, or a list such as 10.1.0.0/16, 127.0.0.1');
  return listed.data ?? [];
});

const proxy = z.union([network, z.literal('loopback')]);
const proxies = anyCase
  .transform((text) => text.split(/[\s,]+/).filter(Boolean))
  .refine(
    (list) => list.every((entry) => proxy.safeParse(entry).success && !entry.endsWith('/0')),
    'must be addresses or ranges, such as 10.0.0.5,172.16.0.0/12, or loopback',
  );

const issuer = urlOf(/^https?$/, 'https://accounts.google.com').refine(
  (url) => /^(https:|http:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(\/|$))/.test(url),
  'must use https, unless it is on this machine',
);
const domains = anyCase
  .transform((text) => text.split(/[\s,]+/).filter(Boolean))
  .refine(
    (list) => list.every((domain) => /^[a-z\d-]+(\.[a-z\d-]+)+$/.test(domain)),
    'must be whole domains, such as example.com,example.org',
  );

/** Small managed databases and their poolers allow 15, and `backup` or `psql` may run beside the server. */
export const DEFAULT_DATABASE_CONNECTIONS = 12;

const environmentSchema = z.object({
  PARALLAX_DATA_DIR: z.string().default('~/.parallax'),
  PARALLAX_HOST: z.string().default('127.0.0.1'),
  PARALLAX_PORT: z
    .string()
    .refine((port) => /^\d+$/.test(port) && Number(port) <= 65_535, 'must be a port number, from 0 to 65535')
    .transform(Number)
    .default(9370),
  PARALLAX_PUBLIC_URL: webUrl.optional(),
  PARALLAX_ALLOWED_ORIGINS: origins.default([]),
  PARALLAX_ADMIN_KEY: z
    .string()
    .regex(/^[\w.~+/=-]{16,}$/, 'must be 16 or more letters and digits, such as prx_usr_ and 48 hex digits')
    .refine((key) => !/^prx_(rnr|run|agt)_/.test(key), 'must be a user key (prx_usr_…)')
    .optional(),
  PARALLAX_SECRET_KEY: z.string().min(16).optional(),
  PARALLAX_OIDC_ISSUER: issuer.optional(),
  PARALLAX_OIDC_CLIENT_ID: z.string().max(1000).optional(),
  PARALLAX_OIDC_CLIENT_SECRET: z.string().max(1000).optional(),
  PARALLAX_OIDC_DOMAINS: domains.optional(),
  PARALLAX_OIDC_ROLE: anyCase.pipe(z.enum(['viewer', 'member'])).optional(),
  PARALLAX_API_URL: webUrl.optional(),
  PARALLAX_API_KEY: z
    .string()
    .regex(/^[!-~]+$/, 'must be a key, with no spaces or special characters')
    .optional(),
  PARALLAX_RUNNER_NAME: z.string().max(200).optional(),
  PARALLAX_ISOLATION: anyCase.pipe(z.enum(['on', 'none'])).default('on'),
  PARALLAX_RUNNER_STALE_SECONDS: seconds.default(90),
  PARALLAX_STALL_SECONDS: seconds.default(600),
  PARALLAX_OVERDUE_SECONDS: seconds.default(300),
  PARALLAX_ALLOW_PRIVATE_NETWORKS: networks.default([]),
  SLACK_WEBHOOK_HOST: webUrl.default('https://hooks.slack.com'),
  PARALLAX_TRUSTED_PROXIES: proxies.default([]),
  PARALLAX_HEARTBEAT_URL: urlOf(/^https?$/, 'https://monitor.example.com/ping/ID')
    .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), 'must hold no user name or password')
    .optional(),
  PARALLAX_HEARTBEAT_SECONDS: seconds.default(60),
  PARALLAX_LOG_LEVEL: anyCase.pipe(z.enum(['debug', 'info', 'warn', 'error', 'silent'])).default('info'),
  PARALLAX_LOG_FORMAT: anyCase.pipe(z.enum(['text', 'json'])).default('text'),
  DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, 'must be a URL such as postgres://user:password@host:5432/parallax')
    .optional(),
  PARALLAX_DATABASE_CONNECTIONS: z
    .string()
    .refine((count) => /^\d+$/.test(count) && Number(count) >= 3 && Number(count) <= 500, 'must be from 3 to 500')
    .transform(Number)
    .default(DEFAULT_DATABASE_CONNECTIONS),
  REDIS_URL: urlOf(/^rediss?$/, 'redis://host:6379').optional(),
});

export const SETTING_NAMES = Object.keys(environmentSchema.shape);

export type Settings = ReturnType<typeof readSettings>;

export type OidcSettings = NonNullable<ReturnType<typeof oidcIn>>;

function oidcIn(env: z.output<typeof environmentSchema>) {
  const given = Object.keys(env).find((name) => name.startsWith('PARALLAX_OIDC_'));
  if (!given) return undefined;
  const { PARALLAX_OIDC_ISSUER: issuer, PARALLAX_OIDC_CLIENT_ID: clientId } = env;
  if (!issuer || !clientId)
    throw new SetupError(`${given} needs ${issuer ? 'PARALLAX_OIDC_CLIENT_ID' : 'PARALLAX_OIDC_ISSUER'} too.`);
  if (env.PARALLAX_OIDC_ROLE && !env.PARALLAX_OIDC_DOMAINS)
    throw new SetupError('PARALLAX_OIDC_ROLE is the role of people from PARALLAX_OIDC_DOMAINS, which is not set.');
  return {
    issuer,
    clientId,
    clientSecret: env.PARALLAX_OIDC_CLIENT_SECRET,
    domains: env.PARALLAX_OIDC_DOMAINS ?? [],
    role: env.PARALLAX_OIDC_ROLE ?? 'viewer',
  };
}

/** A blank variable counts as unset, and values are trimmed: an env file saved with CRLF leaves a CR on each. */
export function readSettings(environment: NodeJS.ProcessEnv = process.env) {
  const present = Object.entries(environment).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : []));
  const parsed = parseWith(environmentSchema, Object.fromEntries(present));
  if (!parsed.ok) throw new SetupError(parsed.problems.map(formatProblem).join('\n'));
  const env = parsed.value;
  return {
    dataDir: resolve(expandHome(env.PARALLAX_DATA_DIR)),
    host: env.PARALLAX_HOST,
    port: env.PARALLAX_PORT,
    publicUrl: env.PARALLAX_PUBLIC_URL,
    allowedOrigins: env.PARALLAX_ALLOWED_ORIGINS,
    adminKey: env.PARALLAX_ADMIN_KEY,
    secretKey: env.PARALLAX_SECRET_KEY,
    oidc: oidcIn(env),
    apiUrl: env.PARALLAX_API_URL,
    apiKey: env.PARALLAX_API_KEY,
    runnerName: env.PARALLAX_RUNNER_NAME,
    isIsolatedByDefault: env.PARALLAX_ISOLATION === 'on',
    runnerStaleSeconds: env.PARALLAX_RUNNER_STALE_SECONDS,
    stallSeconds: env.PARALLAX_STALL_SECONDS,
    overdueSeconds: env.PARALLAX_OVERDUE_SECONDS,
    allowedPrivateNetworks: env.PARALLAX_ALLOW_PRIVATE_NETWORKS,
    // The closing slash keeps a longer host name from matching this prefix.
    slackWebhookHost: new URL(`${env.SLACK_WEBHOOK_HOST}/`).href,
    trustedProxies: env.PARALLAX_TRUSTED_PROXIES,
    heartbeatUrl: env.PARALLAX_HEARTBEAT_URL,
    heartbeatSeconds: env.PARALLAX_HEARTBEAT_SECONDS,
    log: { level: env.PARALLAX_LOG_LEVEL, format: env.PARALLAX_LOG_FORMAT },
    databaseUrl: env.DATABASE_URL,
    databaseConnections: env.PARALLAX_DATABASE_CONNECTIONS,
    redisUrl: env.REDIS_URL,
  };
}

export function secretsIn(settings: Settings): string[] {
  const { adminKey, secretKey, apiKey, databaseUrl, redisUrl, heartbeatUrl, oidc } = settings;
  const whole = [adminKey, secretKey, apiKey, heartbeatUrl, oidc?.clientSecret].filter(
    (secret) => secret !== undefined,
  );
  return [...whole, ...secretsInVariables({ databaseUrl, redisUrl })];
}

export function defaultConfigPath({ dataDir }: Settings): string {
  return join(dataDir, 'parallax.yaml');
}

/** Where a server that listens there is reached from its own machine. */
export function localUrlOf({ host, port }: { host: string; port: number }): string {
  const address = { '0.0.0.0': '127.0.0.1', '::': '::1' }[host] ?? host;
  return `http://${address.includes(':') ? `[${address}]` : address}:${port}`;
}
