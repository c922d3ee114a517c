import cors from 'cors';
import type { RequestHandler } from 'express';
import helmet from 'helmet';
import { KEY_HEADER, REPLAYED_HEADER } from '#platform/access';
import type { Settings } from '#platform/config';

const SELF = ["'self'"];
const NONE = ["'none'"];

const STYLED_INLINE = /^\/(docs|queues)([/?]|$)/;

/** These cover Swagger UI and Bull Board too, since any page of the origin could read the dashboard's key. */
export function securityHeaders({ publicUrl }: Settings): RequestHandler {
  return helmet({
    contentSecurityPolicy: {
      useDefaults: false,
      directives: {
        defaultSrc: NONE,
        scriptSrc: SELF,
        styleSrc: [({ url = '' }) => (STYLED_INLINE.test(url) ? "'self' 'unsafe-inline'" : "'self'")],
        imgSrc: [...SELF, 'data:'],
        fontSrc: SELF,
        connectSrc: SELF,
        manifestSrc: SELF,
        baseUri: SELF,
        formAction: SELF,
        frameAncestors: NONE,
      },
    },
    // Under `no-referrer`, a form on our own page would be sent with `Origin: null`.
    referrerPolicy: { policy: 'same-origin' },
    strictTransportSecurity: !!publicUrl?.startsWith('https:') && { includeSubDomains: false },
    xFrameOptions: { action: 'deny' },
  });
}

/** Lets a dashboard that is hosted apart call the API with a bearer key. No cookie goes with such a call. */
export function crossOriginAccess({ allowedOrigins }: Settings): RequestHandler {
  const allow = cors({
    origin: allowedOrigins,
    methods: ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'],
    allowedHeaders: ['Authorization', 'Content-Type', 'Last-Event-ID', KEY_HEADER],
    exposedHeaders: ['Retry-After', REPLAYED_HEADER],
    maxAge: 7200,
  });
  return allowedOrigins.length ? allow : (_request, _response, next) => next();
}
