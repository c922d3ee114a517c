import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import express, { type NextFunction, type Request, type Response, type Router } from 'express';
import { Faults, applyFault } from './faults.js';
import { parsedBody } from './request-body.js';

const HOST = '127.0.0.1';

export interface LoggedRequest {
  method: string;
  /** As sent: still percent-encoded, with any prefix, without the query. */
  path: string;
  query: Record<string, string>;
  headers: IncomingHttpHeaders;
  /** Parsed when it is JSON, else text. */
  body: unknown;
  /** Set once an answer is decided, even one that a fault then holds or loses. */
  status?: number;
}

/** What every simulator shares: a loopback listener, a log of requests, and faults on demand. */
export abstract class Simulator {
  /** In order of arrival. */
  readonly requests: LoggedRequest[] = [];
  readonly faults = new Faults();
  /** Turn off for a demo or a benchmark, where the log would only grow. */
  logRequests = true;
  /** How long each request takes, unless a fault meets it. Half of it passes before the request is applied, and half before its answer is sent. */
  delayMs = 0;
  /** The requests that have come, and have been neither answered nor given up by their clients. */
  inFlight = 0;
  /** The largest that `inFlight` has been since this was last set. */
  mostInFlight = 0;

  private readonly app = express().disable('x-powered-by').disable('etag');
  // An idle connection is never closed, so a client cannot lose a request to that race by accident.
  private readonly server = createServer({ keepAliveTimeout: 0 }, this.app);
  private port = 0;

  get url(): string {
    return `http://${HOST}:${this.port}`;
  }

  /** Closes the port and every connection. State is kept. */
  async goDown(): Promise<void> {
    if (!this.server.listening) return;
    const closed = once(this.server.close(), 'close');
    this.server.closeAllConnections();
    await closed;
  }

  /** Reopens the same port. */
  async comeUp(): Promise<void> {
    if (this.server.listening) return;
    await once(this.server.listen(this.port, HOST), 'listening');
    this.port = (this.server.address() as AddressInfo).port;
  }

  async close(): Promise<void> {
    await this.goDown();
  }

  protected async serve(routes: Router): Promise<void> {
    this.app.use(express.raw({ type: () => true, limit: '64mb' }));
    this.app.use((request, response, next) => this.receive(request, response, next));
    this.app.use(routes);
    await this.comeUp();
  }

  /** The time in the `Date` header, in epoch milliseconds. */
  protected currentTime(): number {
    return Date.now();
  }

  /** The path that fault rules are matched against, for an API with two spellings of one path. */
  protected plainPath(path: string): string {
    return path;
  }

  private receive(request: Request, response: Response, next: NextFunction): void {
    const stamp = (): void => void response.setHeader('Date', new Date(this.currentTime()).toUTCString());
    const apply = (): void => {
      // A request that was held is dated when it is applied.
      stamp();
      next();
    };
    const answered = this.logRequests ? this.log(request, response) : () => undefined;
    const rule = this.faults.take(request.method, this.plainPath(request.path), request.body as Buffer | undefined);
    this.mostInFlight = Math.max(this.mostInFlight, ++this.inFlight);
    response.once('close', () => this.inFlight--);
    if (rule) {
      stamp();
      applyFault(rule, response, apply, answered);
    } else if (this.delayMs) {
      const holdReply = sleep(this.delayMs);
      setTimeout(() => applyFault({ holdReply }, response, apply, answered), this.delayMs / 2);
    } else apply();
  }

  private log(request: Request, response: Response): () => void {
    const entry: LoggedRequest = {
      method: request.method,
      path: request.path,
      query: Object.fromEntries(new URL(request.originalUrl, this.url).searchParams),
      headers: request.headers,
      body: parsedBody(request),
    };
    this.requests.push(entry);

    const answered = (): void => void (entry.status = response.statusCode);
    // A stream never finishes, so the status is taken when the head is written.
    const writeHead = response.writeHead.bind(response) as (...args: unknown[]) => Response;
    response.writeHead = (...args: unknown[]) => {
      writeHead(...args);
      answered();
      return response;
    };
    return answered;
  }
}
