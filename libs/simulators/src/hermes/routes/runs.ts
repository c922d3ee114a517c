import { type Request, Router } from 'express';
import { z } from 'zod';
import { parsedBody } from '../../shared/request-body.js';
import type { Execution } from '../execution.js';
import type { Gateway } from '../gateway.js';
import { pollView } from '../run-views.js';
import { HermesError, runNotFound, sendJson } from '../wire.js';
import { createRun } from './create-run.js';
import { admissionOf, jsonBody } from './scope.js';

const Resolution = z.strictObject({ admission_id: z.string(), execution_generation: z.int() });

export function runRoutes(gateway: Gateway): Router {
  const { dialect } = gateway;
  const router = Router();

  router.post('/v1/runs', createRun(gateway));

  router.get('/v1/runs/:id', (request, response) => {
    sendJson(response, pollView(admissionOf(gateway, request, response).execution));
  });

  router.get('/v1/runs/:id/events', (request, response) => {
    const { stream } = admissionOf(gateway, request, response).execution;
    if (stream.lost) throw runNotFound(request.params.id);
    stream.attach(response, cursorOf(request));
  });

  router.post('/v1/runs/:id/stop', (request, response) => {
    const { execution, run } = admissionOf(gateway, request, response);
    if (execution.status === 'unknown') throw new HermesError(409, 'unknown_execution');
    if (execution.outcome && dialect === 'A') throw runNotFound(run.id);
    if (execution.outcome) return sendJson(response, settledView(execution));

    execution.stopRequested = true;
    if (execution.status === 'queued') {
      execution.finish({ status: 'cancelled', exitReason: 'interrupted_by_user' });
      return sendJson(response, settledView(execution));
    }
    if (dialect !== 'C') execution.status = 'stopping';
    const admissionId = dialect === 'C' ? execution.admissionId : undefined;
    sendJson(response, { run_id: run.id, status: 'stopping', admission_id: admissionId });
    if (!run.ignoreStop) run.cancel();
  });

  if (dialect === 'A') return router;

  router.post('/v1/runs/:id/steer', (request, response) => {
    const { execution, run } = admissionOf(gateway, request, response);
    if (execution.status !== 'running') throw new HermesError(409, 'run_not_accepting_steer');
    const body = jsonBody(request);
    const text = body.input ?? body.message ?? body.text;
    if (typeof text !== 'string' || text.trim() === '') throw new HermesError(400, 'invalid_steer_input');
    execution.steers.push(text);
    execution.pendingSteer = execution.pendingSteer ? `${execution.pendingSteer}\n${text}` : text;
    execution.emit('run.steered', { accepted: true });
    sendJson(response, { object: 'hermes.run.steer', run_id: run.id, accepted: true });
  });

  if (dialect !== 'C') return router;

  router.post('/v1/runs/:id/resolve-unknown', (request, response) => {
    const { execution, run } = admissionOf(gateway, request, response);
    const { data } = Resolution.safeParse(parsedBody(request));
    if (!data) throw new HermesError(400, 'invalid_params');
    if (data.admission_id !== execution.admissionId) throw new HermesError(409, 'not_found');
    const resolvable = execution.status === 'unknown' || execution.resolvedUnknown;
    if (!resolvable || data.execution_generation !== execution.generation)
      throw new HermesError(409, 'stale_generation');
    execution.resolvedUnknown = true;
    execution.finish({ status: 'cancelled' });
    sendJson(response, { run_id: run.id, status: 'terminal', outcome: 'interrupted', ...data });
  });

  return router;
}

function settledView(execution: Execution): object {
  return { ...pollView(execution), ...(execution.dialect === 'C' && { object: undefined }) };
}

function cursorOf(request: Request): number | undefined {
  const cursor = request.get('last-event-id') ?? '';
  return /^\d+$/.test(cursor) ? Number(cursor) : undefined;
}
