import { createBullBoard } from '@bull-board/api';
import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import { ExpressAdapter } from '@bull-board/express';
import type { RequestHandler } from 'express';
import { authorize, type Keys } from '#access';
import { QUEUE_NAMES, type Queues } from '#queue';

export const BULL_BOARD_PATH = '/queues';

/** A browser cannot send a bearer key by itself, so it may give the key as a Basic password, under any user name. */
function keyIn(authorization = ''): string {
  const [scheme = '', value = ''] = authorization.split(/\s+/);
  return scheme.toLowerCase() === 'basic'
    ? Buffer.from(value, 'base64')
        .toString()
        .replace(/^[^:]*:/, '')
    : value;
}

export function bullBoard(queues: Queues, keys: Keys): RequestHandler[] {
  const serverAdapter = new ExpressAdapter().setBasePath(BULL_BOARD_PATH);
  createBullBoard({ queues: QUEUE_NAMES.map((name) => new BullMQAdapter(queues.get(name))), serverAdapter });
  const guard: RequestHandler = async (request, response, next) => {
    response.setHeader('WWW-Authenticate', 'Basic realm="Parallax: any user name, and a user key as the password"');
    authorize(await keys.identify(keyIn(request.headers.authorization)), 'operator', request.method);
    response.removeHeader('WWW-Authenticate');
    next();
  };
  return [guard, serverAdapter.getRouter() as RequestHandler];
}
