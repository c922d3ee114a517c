import type { Request, Response } from 'express';
import { isRecord, parsedBody } from '../../shared/request-body.js';
import type { Admission, Gateway } from '../gateway.js';
import type { Profile } from '../profile.js';
import { HermesError, runNotFound } from '../wire.js';

/** The profile that the request's prefix named, after its key was checked. */
export function profileOf(response: Response): Profile {
  return response.locals.profile as Profile;
}

export function admissionOf(gateway: Gateway, request: Request<{ id: string }>, response: Response): Admission {
  const admission = gateway.find(profileOf(response), request.params.id);
  if (!admission) throw runNotFound(request.params.id);
  return admission;
}

export function jsonBody(request: Request): Record<string, unknown> {
  const body = parsedBody(request);
  if (!isRecord(body)) throw new HermesError(400, null, 'Invalid JSON');
  return body;
}
