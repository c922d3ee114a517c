import { type RequestHandler, Router } from 'express';
import { z } from 'zod';
import { parsedBody } from '../../shared/request-body.js';
import type { Gateway } from '../gateway.js';
import { APPROVAL_CHOICES, type Prompt } from '../prompts.js';
import { HermesError, sendJson } from '../wire.js';
import { admissionOf, jsonBody } from './scope.js';

const ALIASES_OF_ONCE = ['approve', 'approved', 'allow'];
const RequestId = z.string().min(1).max(256).optional();
const Control = z.strictObject({ request_id: z.string(), execution_generation: z.int() });
const ANSWERS = {
  approval: Control.extend({ choice: z.string() }).transform((body) => ({ ...body, answer: body.choice })),
  clarify: Control.extend({ answer: z.string() }),
};

export function approvalRoutes(gateway: Gateway): Router {
  if (gateway.dialect !== 'C') return Router().post('/v1/runs/:id/approval', answerClassic(gateway));
  return Router()
    .post('/v1/runs/:id/approval', answerCanonical(gateway, 'approval'))
    .post('/v1/runs/:id/clarify', answerCanonical(gateway, 'clarify'));
}

function answerClassic(gateway: Gateway): RequestHandler<{ id: string }> {
  return (request, response) => {
    const { execution, run } = admissionOf(gateway, request, response);
    const body = jsonBody(request);
    const given = ALIASES_OF_ONCE.some((alias) => alias === body.choice) ? 'once' : body.choice;
    const choice = APPROVAL_CHOICES.find((known) => known === given);
    if (!choice) throw new HermesError(400, 'invalid_approval_choice', 'Invalid approval choice');
    const { success, data: requestId } = RequestId.safeParse(gateway.dialect === 'A' ? undefined : body.request_id);
    if (!success) throw new HermesError(400, 'invalid_approval_request', 'Invalid approval request id');
    if (!execution.active) throw new HermesError(409, 'approval_not_active', `Run has no active approval: ${run.id}`);

    const open = execution.prompts.list().filter(({ id }) => requestId === undefined || id === requestId);
    const answered = body.all || body.resolve_all ? open : open.slice(0, 1);
    if (answered.length === 0)
      throw new HermesError(409, 'approval_not_pending', `Run has no pending approval: ${run.id}`);

    const fields = { choice, request_id: requestId, resolved: answered.length };
    execution.emit('approval.responded', fields);
    for (const prompt of answered) execution.prompts.settle(prompt, choice);
    sendJson(response, { object: 'hermes.run.approval_response', run_id: run.id, ...fields });
  };
}

function answerCanonical(gateway: Gateway, kind: Prompt['kind']): RequestHandler<{ id: string }> {
  return (request, response) => {
    const { execution, run } = admissionOf(gateway, request, response);
    const { data } = ANSWERS[kind].safeParse(parsedBody(request));
    if (!data) throw new HermesError(400, 'invalid_params');
    if (!execution.active || data.execution_generation !== execution.generation)
      throw new HermesError(409, 'stale_generation');
    const prompt = execution.prompts.list(kind).find(({ id }) => id === data.request_id);
    if (!prompt) throw new HermesError(409, 'approval_not_pending');
    if (kind === 'approval' && !prompt.choices.includes(data.answer)) throw new HermesError(400, 'invalid_params');

    execution.prompts.settle(prompt, data.answer);
    sendJson(response, { run_id: run.id, status: 'resolved', prompt_id: prompt.id });
  };
}
