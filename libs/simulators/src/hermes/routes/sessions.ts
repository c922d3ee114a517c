import { type Request, type Response, Router } from 'express';
import { z } from 'zod';
import { queryValue } from '../../shared/request-body.js';
import type { HermesDialect } from '../dialect.js';
import type { Session } from '../session.js';
import { HermesError, sendJson } from '../wire.js';
import { profileOf } from './scope.js';

const Count = z.coerce.number().int().min(0);
const Paging = z.object({
  limit: Count.optional(),
  offset: Count.default(0),
  order: z.enum(['oldest', 'latest']).default('latest'),
});
const EMPTY_COLUMNS = {
  tool_call_id: null,
  tool_calls: null,
  tool_name: null,
  token_count: null,
  finish_reason: null,
  reasoning: null,
  reasoning_content: null,
  display_kind: null,
};

export function sessionRoutes(dialect: HermesDialect): Router {
  const router = Router();

  router.get('/api/sessions', (request, response) => {
    const { limit, offset } = pagingOf(request, 50, 200);
    const source = queryValue(request, 'source');
    const all = [...profileOf(response).sessions.values()].filter((session) => !source || session.source === source);
    const data = all
      .reverse()
      .slice(offset, offset + limit)
      .map((session) => session.view());
    sendJson(response, { object: 'list', data, limit, offset, has_more: offset + limit < all.length });
  });

  router.get('/api/sessions/:id', (request, response) => {
    sendJson(response, { object: 'hermes.session', session: sessionOf(request, response).view() });
  });

  router.get('/api/sessions/:id/messages', (request, response) => {
    const { id, messages } = sessionOf(request, response);
    const rows = messages.map((row) => ({ ...EMPTY_COLUMNS, session_id: id, ...row }));
    // Dialect A has no paging here, and ignores the parameters.
    if (dialect === 'A') return sendJson(response, { object: 'list', session_id: id, data: rows });
    const { limit, offset, order } = pagingOf(request, 500, 500);
    const end = order === 'oldest' ? offset + limit : Math.max(0, messages.length - offset);
    const data = rows.slice(Math.max(0, end - limit), end);
    sendJson(response, {
      object: 'list',
      session_id: id,
      data,
      pagination: { limit, offset, order, returned: data.length },
    });
  });

  return router;
}

function sessionOf(request: Request<{ id: string }>, response: Response): Session {
  const session = profileOf(response).sessions.get(request.params.id);
  if (!session) throw new HermesError(404, 'session_not_found', `Session not found: ${request.params.id}`);
  return session;
}

function pagingOf(request: Request, defaultLimit: number, maxLimit: number) {
  const { data } = Paging.safeParse(request.query);
  if (!data) throw new HermesError(400, 'invalid_pagination', 'Invalid limit, offset or order');
  return { ...data, limit: Math.min(data.limit ?? defaultLimit, maxLimit) };
}
