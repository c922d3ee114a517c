import { randomBytes } from 'node:crypto';
import { Router, type Request, type Response } from 'express';
import { Simulator } from '#simulators';

/** These describe one connection or one encoding, and not the answer. */
const NOT_PASSED_BACK = [
  'connection',
  'keep-alive',
  'transfer-encoding',
  'content-encoding',
  'content-length',
  'set-cookie',
];

export interface Upstream {
  apiUrl: string;
  token: string;
  /** Whether a call is one that the product may make. `path` is below the API's address. */
  allows: (method: string, path: string) => boolean;
}

/**
 * Stands between the product and a real server, and has a simulator's faults. The product is given only `token`, which is
 * worthless anywhere else. So the real token is in no file, log or process of the drill's installation.
 */
export class GuardedProxy extends Simulator {
  readonly token = randomBytes(20).toString('hex');
  readonly refusedCalls: string[] = [];
  private readonly api: URL;

  private constructor(private readonly upstream: Upstream) {
    super();
    this.api = new URL(upstream.apiUrl);
    this.logRequests = false;
  }

  static async start(upstream: Upstream): Promise<GuardedProxy> {
    const proxy = new GuardedProxy(upstream);
    await proxy.serve(
      Router().use((request, response) => proxy.pass(request, response).catch(() => response.destroy())),
    );
    return proxy;
  }

  get apiUrl(): string {
    return this.url + this.api.pathname;
  }

  private async pass({ method, originalUrl, headers, body }: Request, response: Response): Promise<void> {
    const { api, upstream } = this;
    const [scheme, token] = headers.authorization?.split(' ') ?? [];
    if (token !== this.token) return void response.status(401).json({ message: 'This is not the token of the drill.' });
    // The path is judged in the very form in which it is sent, with any dot segments resolved.
    const { pathname, search } = new URL(originalUrl, this.url);
    const path = pathname.slice(api.pathname.length);
    const hidesSegments = /%2[ef]|%5c/i.test(path);
    if (!pathname.startsWith(`${api.pathname}/`) || hidesSegments || !upstream.allows(method, path)) {
      this.refusedCalls.push(`${method} ${pathname}`);
      return void response.status(403).json({ message: 'The drill touches only its own repository.' });
    }

    const { accept = '*/*', 'content-type': type } = headers;
    const answer = await fetch(api.origin + pathname + search, {
      method,
      headers: { accept, authorization: `${scheme} ${upstream.token}`, ...(type && { 'content-type': type }) },
      body: body as Buffer | undefined,
      // The product follows a redirect itself, so its target is judged too.
      redirect: 'manual',
    });
    const bytes = Buffer.from(await answer.arrayBuffer());
    for (const [name, value] of answer.headers)
      if (!NOT_PASSED_BACK.includes(name)) response.setHeader(name, value.replaceAll(api.origin, this.url));
    response.status(answer.status).end(bytes);
  }
}
