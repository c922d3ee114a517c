import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { createBullBoard } from '@bull-board/api';
import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import { ExpressAdapter } from '@bull-board/express';
import type { INestApplicationContext } from '@nestjs/common';
import { parseCookie } from 'cookie';
import express, { Router, type Request, type RequestHandler } from 'express';
import { auditedCallOf } from '#admin/operations';
import { authorize, Keys, SessionCookie, Vault } from '#platform/access';
import type { Settings } from '#platform/config';
import { AuditTrail, type AuditedCall } from '#platform/events';
import { QUEUE_NAMES, Queues } from '#platform/queue';
import { editedPages } from './browser/edited-pages.js';

export const BULL_BOARD_PATH = '/queues';

/** The folder of Bull Board's pages, which Bull Board cannot find by itself from inside a bundle. */
const PAGES = dirname(createRequire(import.meta.url).resolve('@bull-board/ui/package.json'));

/**
 * The cookie holds the key or session, its count of sign-outs and a deadline, all encrypted. So it ends with a revocation, a
 * sign-out or the deadline, works on every replica, and cannot be used against `/v1`.
 */
const COOKIE = 'parallax_queues';
const COOKIE_MS = 8 * 3_600_000;

/** The content security policy refuses this font, and the page has a fallback for it. */
const OUTSIDE_FONT = /<link href="https:\/\/fonts\.[^>]*>/;

/** The audit's names for Bull Board's calls. Any other call that changes something is `changeQueue`. */
const ACTIONS: Record<string, string> = {
  '/api/queues/:queueName/pause': 'pauseQueue',
  '/api/queues/:queueName/resume': 'resumeQueue',
  '/api/queues/pause': 'pauseQueues',
  '/api/queues/resume': 'resumeQueues',
};

/** A browser cannot send a bearer key by itself, so it may give the key as a Basic password, under any user name. */
function keyIn(authorization = ''): string {
  const [scheme = '', value = ''] = authorization.split(/\s+/);
  return scheme.toLowerCase() === 'basic'
    ? Buffer.from(value, 'base64')
        .toString()
        .replace(/^[^:]*:/, '')
    : value;
}

export function bullBoard(app: INestApplicationContext, { publicUrl }: Settings): Router {
  const queues = app.get(Queues);
  const keys = app.get(Keys);
  const session = app.get(SessionCookie);
  const vault = app.get(Vault);
  const audit = app.get(AuditTrail);
  /** Bull Board's hook gets a request's headers but not the request, so the headers stand for it. */
  const changes = new WeakMap<object, { call: AuditedCall; summary: string }>();

  const serverAdapter = new ExpressAdapter().setBasePath(BULL_BOARD_PATH);
  const adapters = QUEUE_NAMES.map((name) => new BullMQAdapter(queues.get(name)));
  createBullBoard({
    queues: adapters,
    serverAdapter,
    options: {
      uiBasePath: PAGES,
      // Bull Board counts workers by their connections, and ours share one. `/health` reports a worker that has stopped.
      uiConfig: { showWorkers: false },
      handlerHooks: {
        async after({ route, request: { headers, params } }, result) {
          const change = changes.get(headers);
          if (!change || (result.status ?? 200) >= 400) return result;
          const subject = { summary: change.summary, subjectId: (params as { queueName?: string }).queueName };
          await audit.append({ ...change.call, action: ACTIONS[route] ?? change.call.action }, [subject]);
          await queues.readPaused();
          return result;
        },
      },
    },
  });

  /** The dashboard posts a form here, which works from wherever it is hosted and keeps the key out of the address. */
  const signIn: RequestHandler = async (request, response) => {
    const key = session.keyFor(request, String((request.body as { key?: string } | undefined)?.key));
    const { keyId } = authorize(await keys.identify(key), 'operator', 'GET');
    const content = [(await keys.get(keyId)).signOuts, Date.now() + COOKIE_MS, key].join(' ');
    const secure = !!publicUrl?.startsWith('https:');
    response
      .cookie(COOKIE, vault.seal(content), {
        path: BULL_BOARD_PATH,
        httpOnly: true,
        sameSite: 'lax',
        secure,
        maxAge: COOKIE_MS,
      })
      .redirect(303, BULL_BOARD_PATH);
  };

  const callerOf = async ({ headers: { authorization, cookie = '' } }: Request) => {
    const [, signOuts, until, key] =
      /^(\d+) (\d+) (.+)$/s.exec(vault.open(parseCookie(cookie)[COOKIE] ?? '') ?? '') ?? [];
    const caller = key && Date.now() < Number(until) ? await keys.identify(key) : undefined;
    const isSignedIn = caller && (await keys.get(caller.keyId)).signOuts === Number(signOuts);
    return isSignedIn ? caller : keys.identify(keyIn(authorization));
  };

  const guard: RequestHandler = async (request, response, next) => {
    response.setHeader('WWW-Authenticate', 'Basic realm="Parallax: any user name, and a user key as the password"');
    const { method, path, headers } = request;
    const caller = authorize(await callerOf(request), 'operator', method);
    response.removeHeader('WWW-Authenticate');
    if (!['GET', 'HEAD'].includes(method))
      changes.set(headers, {
        call: auditedCallOf(caller, 'changeQueue'),
        summary: `${method} ${BULL_BOARD_PATH}${path}`,
      });
    next();
  };

  return Router()
    .post('/sign-in', express.urlencoded({ limit: '4kb' }), signIn)
    .use(guard, editedPages(OUTSIDE_FONT, ''), serverAdapter.getRouter() as RequestHandler);
}
