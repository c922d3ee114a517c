import { foreignPageOf } from './origin-guard.js';

const SETTINGS = { host: '0.0.0.0', publicUrl: 'http://fleet.example.com', allowedOrigins: ['https://ui.example.com'] };
const BROWSER = { 'user-agent': 'Mozilla/5.0 (KHTML, like Gecko)' };
const PROXIED = { 'x-forwarded-for': '10.0.0.9' };
const postFrom = (host, scheme = 'http') => ({ ...BROWSER, host, origin: `${scheme}://${host}` });
const fromSite = (site, mode) => ({ host: 'localhost:9370', 'sec-fetch-site': site, 'sec-fetch-mode': mode });

it.each([
  ...[
    '127.0.0.1',
    '[::1]',
    '100.64.0.7',
    'localhost',
    'mini',
    'mini.local',
    'mini.tail1.ts.net.',
    'fleet.example.com',
  ].map((name) => [`a page at ${name}`, postFrom(`${name}:9370`)]),
  ['a client that is no browser, under any name', { host: 'other.example:9370', 'user-agent': 'curl/8' }],
  ['a dashboard hosted apart', { ...BROWSER, host: 'api.example', origin: 'https://ui.example.com' }],
  ['a write through a TLS proxy that no setting names', postFrom('other.example', 'https')],
  ['a read through one', { ...BROWSER, host: 'other.example', 'sec-fetch-site': 'same-origin' }],
  ['a plain proxy', { ...postFrom('other.example'), ...PROXIED }],
  ['a link from another site', fromSite('cross-site', 'navigate')],
])('lets in %s', (_name, headers) => expect(foreignPageOf(headers, 9370, SETTINGS)).toBeUndefined());

it.each([
  ['another origin', { host: 'localhost:9370', origin: 'https://other.example' }],
  ['another port', { host: 'localhost:9370', origin: 'http://localhost:3000' }],
  ['a sandboxed page', { host: 'localhost:9370', origin: 'null' }],
  ['a script tag on another site', fromSite('cross-site', 'no-cors')],
  ['one on another port', fromSite('same-site', 'no-cors')],
  ['a rebound write', postFrom('other.example:9370')],
  ['a rebound read', { ...BROWSER, host: 'other.example:9370' }],
  ['one through a mapped port', { ...BROWSER, host: 'other.example' }],
  ['one that claims to be proxied', { ...postFrom('other.example:9370'), ...PROXIED }],
  ['a name that only begins like ours', postFrom('localhost.other.example:9370')],
  ['a name that is none', { ...BROWSER, host: 'a b' }],
])('refuses %s', (_name, headers) => expect(foreignPageOf(headers, 9370, SETTINGS)).toBeDefined());
