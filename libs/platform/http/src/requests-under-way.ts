import type { RequestHandler, Response } from 'express';
import type { ErrorDto } from './operation.js';

const STOPPING = Symbol('stopping');
const toldToStop = new WeakSet<Response>();

const REFUSAL: ErrorDto = {
  error: 'The server is stopping and did nothing with this request. Send it again.',
  code: 'stopping',
};

/** Calls `giveUp` when a long poll's or a stream's client leaves, or the server stops. It may be called for both. */
export function whenWaitIsOver(response: Response, giveUp: () => void): void {
  if (response.closed || toldToStop.has(response)) giveUp();
  else response.once('close', giveUp).once(STOPPING, giveUp);
}

/** Lets a stopping server answer the requests that it has begun, since a caller would repeat an unanswered change. */
export class RequestsUnderWay {
  private readonly responses = new Set<Response>();
  private isStopping = false;

  readonly admit: RequestHandler = (request, response, next) => {
    // `/health` reports the stop in its own format.
    if (request.path === '/health') return next();
    if (this.isStopping) return void response.status(503).set('Connection', 'close').json(REFUSAL);
    // A client may have left while earlier middleware waited, in which case `close` has already been emitted.
    if (!response.closed) this.responses.add(response);
    response.once('close', () => this.responses.delete(response));
    next();
  };

  get count(): number {
    return this.responses.size;
  }

  /** Refuses new requests, and ends those that only wait. */
  stop(): void {
    this.isStopping = true;
    for (const response of this.responses) {
      toldToStop.add(response);
      response.emit(STOPPING);
    }
  }
}
