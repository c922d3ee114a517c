import { STATUS_CODES } from 'node:http';
import { Catch, HttpException, Logger, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { Request, Response } from 'express';
import { isDiskFull } from '#platform/config';
import { messageOf, Refusal, stackOf, TooManyRequests, type RefusalKind } from '#rules';
import type { ErrorDto } from './operation.js';

const STATUS_OF: Record<RefusalKind, number> = {
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  'not-found': 404,
  conflict: 409,
  'too-large': 413,
  'too-many': 429,
  'bad-gateway': 502,
};

function describe(error: unknown): [number, ErrorDto] | undefined {
  if (error instanceof Refusal) {
    return [STATUS_OF[error.kind], { error: error.message, code: error.code, details: error.details }];
  }
  if (isDiskFull(error))
    return [507, { error: "The server's disk is full. Try again once it has room.", code: 'disk_full' }];
  // Express attaches a status to its own errors.
  const status = error instanceof HttpException ? error.getStatus() : (Object(error) as { status?: number }).status;
  if (!status || status < 400 || status >= 500) return undefined;
  const code = (STATUS_CODES[status] ?? 'error').toLowerCase().replaceAll(' ', '_');
  return [status, { error: messageOf(error), code }];
}

@Catch()
export class ErrorFilter implements ExceptionFilter {
  private readonly logger = new Logger(ErrorFilter.name);

  catch(error: unknown, host: ArgumentsHost): void {
    const http = host.switchToHttp();
    const known = describe(error);
    if (!known) {
      const { method, path } = http.getRequest<Request>();
      this.logger.error(`${method} ${path} failed: ${stackOf(error)}`);
    }
    const [status, body] = known ?? [500, { error: 'The server failed. Its log has the cause.', code: 'internal' }];
    const response = http.getResponse<Response>();
    if (error instanceof TooManyRequests) response.setHeader('Retry-After', error.retryAfterSeconds);
    response.status(status).json(body);
  }
}
