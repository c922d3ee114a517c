import { type ErrorRequestHandler, type Request, type Response, Router } from 'express';
import { parsedBody } from '../../shared/request-body.js';
import { invalidInput, LinearError } from '../linear-error.js';
import type { RateLimits } from '../rate-limits.js';
import type { Workspace } from '../workspace.js';
import { MAX_COMPLEXITY } from './complexity.js';
import { prepare } from './execution.js';
import { Nodes } from './nodes.js';

export interface ScriptedFailure {
  /** Matched against the text of the query, so an operation's name and a field's name both work. */
  operation?: RegExp;
  /** Becomes `extensions.type`, such as "forbidden" or "lock timeout". */
  type: string;
  message: string;
}

export function graphqlEndpoint(workspace: Workspace, limits: RateLimits, failures: ScriptedFailure[]): Router {
  function answer(request: Request, response: Response, userId: string): object {
    limits.admit(userId);
    const operation = prepare(request.is('json') ? parsedBody(request) : undefined);
    const { query, complexity } = operation;
    response.set('X-Complexity', String(complexity));
    if (complexity > MAX_COMPLEXITY) {
      throw invalidInput('Query too complex', `Complexity: ${complexity}. Maximum allowed: ${MAX_COMPLEXITY}.`);
    }
    limits.charge(userId, complexity);

    const due = failures.findIndex((failure) => !failure.operation || query.search(failure.operation) >= 0);
    const [failure] = due < 0 ? [] : failures.splice(due, 1);
    if (failure) return { data: null, errors: [new LinearError(failure.type, failure.message)] };
    return operation.run(new Nodes(workspace, userId));
  }

  return Router()
    .post('/graphql', (request, response) => {
      const { id } = workspace.users.authenticate(request.get('authorization'));
      let body: object;
      try {
        body = answer(request, response, id);
      } finally {
        // A refusal shows the quota too.
        response.set(limits.headers(id));
      }
      response.json(body);
    })
    .get('/uploads/:id', (request, response) => {
      workspace.users.authenticate(request.get('authorization'));
      const bytes = workspace.uploads.get(request.params.id);
      response.status(bytes ? 200 : 404).end(bytes);
    })
    .use(sendError);
}

const sendError: ErrorRequestHandler = (error, _request, response, next) => {
  if (response.headersSent) return next(error);
  const refusal =
    error instanceof LinearError ? error : new LinearError('internal error', String(error), { status: 500 });
  response.status(refusal.status).json({ errors: [refusal] });
};
