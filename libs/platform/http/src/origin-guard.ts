import type { IncomingHttpHeaders } from 'node:http';
import { isIP } from 'node:net';
import { hostname as machineName } from 'node:os';
import type { RequestHandler } from 'express';
import type { Settings } from '#platform/config';
import { Refusal } from '#rules';

export type OriginSettings = Pick<Settings, 'host' | 'publicUrl' | 'allowedOrigins'>;

/** Names that no stranger can point at an address of their choosing: one label, private suffixes, and Tailscale's. */
const PRIVATE_NAME = /^[^.]+$|\.(localhost|local|internal|lan|home\.arpa|ts\.net)$/;

const PROXY_HEADERS = ['forwarded', 'via', 'x-forwarded-for', 'x-forwarded-host', 'x-forwarded-proto', 'x-real-ip'];

const urlsIn = ({ publicUrl, allowedOrigins }: OriginSettings) =>
  [publicUrl ?? [], allowedOrigins].flat().map((url) => new URL(url));

/**
 * Detects DNS rebinding, in which a foreign page's name resolves to this server, so the browser sees one origin. The
 * server speaks no TLS, so such a page is on plain HTTP, where a browser sends no `Sec-Fetch-Site`.
 */
function mayBeRebound(headers: IncomingHttpHeaders, port: number | undefined, settings: OriginSettings): boolean {
  const { host, origin, referer, 'user-agent': agent = '' } = headers;
  const isBrowser = !!origin || !!referer || agent.includes('Gecko');
  if (!isBrowser || headers['sec-fetch-site'] || origin?.startsWith('https:')) return false;
  if (!URL.canParse(`http://${host}`)) return true;

  const addressed = new URL(`http://${host}`);
  const name = addressed.hostname.replace(/^\[|[\].]$/g, '');
  const ours = [settings.host, machineName(), ...urlsIn(settings).map(({ hostname }) => hostname)];
  if (isIP(name) || PRIVATE_NAME.test(name) || ours.some((own) => own.toLowerCase() === name)) return false;
  // A page can add a proxy's headers, but it can reach the server only on the server's own port.
  return Number(addressed.port || 80) === port || !PROXY_HEADERS.some((header) => headers[header]);
}

/** The page behind a request, if it is not one of ours. `port` is the one that the request came in on. */
export function foreignPageOf(headers: IncomingHttpHeaders, port: number | undefined, settings: OriginSettings) {
  const { host, origin } = headers;
  if (origin && urlsIn(settings).some((url) => url.origin === origin)) return undefined;
  if (origin && origin !== `http://${host}` && origin !== `https://${host}`) return origin;
  // A script or an image is fetched without an Origin, but with Bull Board's cookie or password. A link may be followed.
  const isEmbedded = ['cross-site', 'same-site'].includes(String(headers['sec-fetch-site']));
  if (!origin && isEmbedded && headers['sec-fetch-mode'] !== 'navigate') return 'another site';
  return mayBeRebound(headers, port, settings) ? `http://${host}` : undefined;
}

/** Mounted before every route. A browser may read and act only from our own pages, and other clients pass. */
export function refuseForeignOrigins(settings: OriginSettings): RequestHandler {
  return ({ headers, socket, path }, _response, next) => {
    // A webhook's sender may send any User-Agent, and is authenticated by its signature instead.
    const isWebhook = path.startsWith('/webhooks/') && !headers.origin;
    const page = isWebhook ? undefined : foreignPageOf(headers, socket.localPort, settings);
    if (!page) return next();
    const message = `Pages at ${page} have no access. See PARALLAX_PUBLIC_URL and PARALLAX_ALLOWED_ORIGINS.`;
    next(new Refusal('forbidden', 'foreign_origin', message));
  };
}
