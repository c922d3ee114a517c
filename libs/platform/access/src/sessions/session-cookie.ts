import { Injectable, type CallHandler, type ExecutionContext, type NestInterceptor } from '@nestjs/common';
import { parseCookie } from 'cookie';
import type { CookieOptions, Request, Response } from 'express';
import { map, type Observable } from 'rxjs';
import { Deployment } from '#platform/http';
import { Vault } from '../vault.js';

export const BROWSER_DAYS = 30;

/** Marks the half of a session's secret that the page keeps. */
export const PAGE_TOKEN_PREFIX = 'prx_ses_';

export const bearerOf = ({ headers }: Request) => headers.authorization?.split(' ').at(-1) ?? '';

/**
 * A browser's secret is split between an HttpOnly cookie and a token that the page sends as its bearer. A script
 * cannot take the session away, since it cannot read the cookie. Another site cannot use it, since it lacks the token.
 * Nor can a server on another port of this host, although browsers send it the cookie too.
 */
@Injectable()
export class SessionCookie {
  /** It differs between installations, so two on one host do not sign each other out. */
  private readonly name: string;

  constructor(
    vault: Vault,
    private readonly deployment: Deployment,
  ) {
    this.name = `parallax_session_${vault.derive('session cookie name', 4).toString('hex')}`;
  }

  /** Completes a page's token from the request's cookie, and returns any other key as it is. */
  keyFor({ headers }: Request, presented: string): string {
    if (!presented.startsWith(PAGE_TOKEN_PREFIX)) return presented;
    const half = parseCookie(headers.cookie ?? '')[this.name];
    return half ? `${presented}.${half}` : '';
  }

  /** Puts the cookie's half of `key` on the response, and returns the page's half. */
  split(response: Response, key: string): string {
    const [token = '', half] = key.split('.');
    response.cookie(this.name, half, { ...this.optionsFor(response), maxAge: BROWSER_DAYS * 86_400_000 });
    return token;
  }

  clear(response: Response): void {
    response.clearCookie(this.name, this.optionsFor(response));
  }

  /** A server with an `https` address may also be opened at its own port, where a browser refuses a secure cookie. */
  private optionsFor({ req }: Response): CookieOptions {
    const secure = req.headers.origin?.startsWith('https:') ?? this.deployment.isHttps;
    return { httpOnly: true, sameSite: 'strict', secure };
  }
}

/** Splits the key in an endpoint's answer. It wraps `@Idempotent()`, so that a repeated call gets the cookie too. */
@Injectable()
export class SetsSessionCookie implements NestInterceptor {
  constructor(private readonly cookie: SessionCookie) {}

  intercept(context: ExecutionContext, next: CallHandler<{ id: string; token: string }>): Observable<unknown> {
    const response = context.switchToHttp().getResponse<Response>();
    return next.handle().pipe(map(({ id, token }) => ({ id, token: this.cookie.split(response, token) })));
  }
}
