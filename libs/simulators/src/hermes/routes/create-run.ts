import { isDeepStrictEqual } from 'node:util';
import type { RequestHandler } from 'express';
import { z } from 'zod';
import { isRecord } from '../../shared/request-body.js';
import type { Gateway } from '../gateway.js';
import { hexId, HermesError, sendJson } from '../wire.js';
import { jsonBody, profileOf } from './scope.js';

const History = z.array(z.object({ role: z.string(), content: z.json() })).nullish();

/** The order of the checks matters: a replay is answered even at the cap on runs, but not while the gateway drains. */
export function createRun(gateway: Gateway): RequestHandler {
  return (request, response) => {
    const { dialect } = gateway;
    const profile = profileOf(response);
    const { apiKey } = profile.options;
    if (gateway.draining) throw new HermesError(503, 'gateway_draining', 'Gateway is draining');

    const body = jsonBody(request);
    const prompt = promptOf(body);
    const idempotencyKey = request.get('idempotency-key');
    const keyed = dialect !== 'A' && idempotencyKey !== undefined;
    if (keyed && !/^[!-~]{1,255}$/.test(idempotencyKey)) {
      throw new HermesError(400, 'invalid_idempotency_key', 'Idempotency-Key must be 1-255 visible ASCII characters');
    }

    const scope = JSON.stringify([profile.name, apiKey, idempotencyKey]);
    const original = keyed ? gateway.keyed.get(scope) : undefined;
    if (original && !original.execution.forgotten) {
      if (!isDeepStrictEqual(original.execution.submission.body, body)) {
        throw new HermesError(
          409,
          'idempotency_key_conflict',
          'Idempotency-Key was already used for a different request',
        );
      }
      response.set('Idempotency-Replayed', 'true');
      return sendJson(response, { run_id: original.run.id, status: original.run.status, replayed: true }, 202);
    }

    const cap = gateway.maxConcurrentRuns;
    if (cap > 0 && gateway.slots.size >= cap) {
      throw new HermesError(429, 'rate_limit_exceeded', `Too many concurrent runs (max ${cap})`, 'rate_limit_error');
    }

    const id = `run_${hexId()}`;
    const named = typeof body.session_id === 'string' ? body.session_id : '';
    const session = profile.openSession(named || id);

    const given = History.parse(body.conversation_history);
    const history = given?.length ? given : undefined;
    const admission = gateway.admit({ id, profile, apiKey, session, prompt, history, body, idempotencyKey });
    if (keyed) gateway.keyed.set(scope, admission);
    sendJson(response, { run_id: id, status: 'started', replayed: dialect === 'A' ? undefined : false }, 202);
    gateway.startIfFirst(admission);
  };
}

function promptOf({ input, conversation_history }: Record<string, unknown>): string {
  if (!input || (Array.isArray(input) && input.length === 0)) throw new HermesError(400, null, "Missing 'input' field");
  const last: unknown = Array.isArray(input) ? input.at(-1) : undefined;
  const prompt = isRecord(last) ? last.content : input;
  if (typeof prompt !== 'string' || prompt === '') throw new HermesError(400, null, 'No user message found in input');
  if (!History.safeParse(conversation_history).success) {
    throw new HermesError(400, null, "'conversation_history' must be an array of messages with 'role' and 'content'");
  }
  return prompt;
}
