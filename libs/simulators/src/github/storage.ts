import { createHmac, randomBytes } from 'node:crypto';
import { Router } from 'express';
import type { World } from './world.js';

/** Logs and attachments, which are served by links that expire. */
export class Storage {
  private readonly files = new Map<string, Buffer>();
  private readonly secret = randomBytes(16);

  constructor(private readonly world: World) {}

  put(name: string, bytes: Buffer): void {
    this.files.set(name, bytes);
  }

  linkTo(name: string, seconds: number): string {
    const expires = String(this.world.clock.seconds() + seconds);
    return `${this.world.origin}/storage/${name}?expires=${expires}&signature=${this.sign(name, expires)}`;
  }

  /** A request with a token is refused, so that a client which passes its token on is found out. */
  routes(): Router {
    return Router()
      .get('/user-attachments/assets/:id', (_request, response) => void response.status(404).end())
      .get('/storage/:name', (request, response) => {
        const { name } = request.params;
        const { expires, signature } = request.query as Record<string, string | undefined>;
        const isSigned = signature === this.sign(name, expires ?? '') && this.world.clock.seconds() <= Number(expires);
        const bytes = this.files.get(name);
        if (request.get('authorization')) response.status(400).end();
        else if (!isSigned) response.status(403).end();
        else response.status(bytes ? 200 : 404).end(bytes);
      });
  }

  private sign(name: string, expires: string): string {
    return createHmac('sha256', this.secret).update(`${name} ${expires}`).digest('hex');
  }
}
