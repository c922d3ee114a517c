import type { RequestHandler, Response } from 'express';
import type { ErrorDto } from './operation.js';

const STOPPING = Symbol('stopping');
const toldToStop = new WeakSet<Response>();

const REFUSAL: ErrorDto = {
  error: 'The server is stopping and did nothing with this request. Send it again.',
  code: 'stopping',
};

/** For a long poll or a stream: calls `giveUp` when the client has left or the server stops, perhaps for both. */
export function whenWaitIsOver(response: Response, giveUp: () => void): void {
  if (response.closed || toldToStop.has(response)) giveUp();
  else response.once('close', giveUp).once(STOPPING, giveUp);
}

/** Lets a stop answer every request that it has begun. A caller whose change is made but not answered would make it again. */
export class RequestsUnderWay {
  private readonly responses = new Set<Response>();
  private isStopping = false;

  readonly admit: RequestHandler = (request, response, next) => {
    // It tells of the stop in a shape of its own.
    if (request.path === '/health') return next();
    if (this.isStopping) return void response.status(503).set('Connection', 'close').json(REFUSAL);
    // A client may have left while earlier middleware waited, and its close is not told again.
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
