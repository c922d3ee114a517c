import { existsSync } from 'node:fs';
import { join } from 'node:path';
import express, { Router, type RequestHandler } from 'express';
import staticGzip from 'express-static-gzip';
import { packagePath } from '#platform/config';
import { Refusal } from '#platform/http';

const ROOT = packagePath('dist/dashboard');

/** A wrong address under one of these must get its 404, not a page. */
const NOT_THE_APP = /^\/(v1|docs|docs-json|docs-yaml|queues|oidc|metrics|webhooks|health|assets|\.well-known)(\/|$)/i;

/** Only a top-level path names a file. Deeper down, a dot may be part of a route's or a project's id. */
const FILE_NAME = /^\/[^/]*\.[^/]*$/;

const ALWAYS_ASK = { 'Cache-Control': 'no-cache' };

const sendApp: RequestHandler = ({ path }, response, next) => {
  if (FILE_NAME.test(path)) return next();
  if (!existsSync(join(ROOT, 'index.html'))) {
    throw new Refusal('not-found', 'dashboard_not_built', 'The dashboard has not been built. Run "npm run build".');
  }
  response.sendFile('index.html', { root: ROOT, headers: ALWAYS_ASK });
};

/** The built dashboard. Any address that is neither a file nor the server's own is one of its pages. */
export function dashboardFiles(): Router {
  const hashed = staticGzip(join(ROOT, 'assets'), {
    index: false,
    serveStatic: { immutable: true, maxAge: '1y', index: false, redirect: false },
  });
  return Router()
    .use('/assets', hashed)
    .use(({ method, path }, _response, next) =>
      next(['GET', 'HEAD'].includes(method) && !NOT_THE_APP.test(path) ? undefined : 'router'),
    )
    .get('/config.json', (_request, response) => void response.set(ALWAYS_ASK).json({ apiUrl: '' }))
    .use(express.static(ROOT, { index: false, redirect: false, setHeaders: (response) => response.set(ALWAYS_ASK) }))
    .use(sendApp);
}
