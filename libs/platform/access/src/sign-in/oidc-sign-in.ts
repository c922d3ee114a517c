import { Injectable, Logger } from '@nestjs/common';
import { parseCookie } from 'cookie';
import { Router, type CookieOptions, type Request, type RequestHandler, type Response } from 'express';
import passport from 'passport';
import type { OidcSettings } from '#platform/config';
import { Deployment } from '#platform/http';
import { messageOf } from '#rules';
import type { OidcFailure } from '#wording';
import { Vault } from '../vault.js';
import { OidcAdmission, type Claims } from './oidc-admission.js';
import { SignInCodes } from './sign-in-codes.js';

export const OIDC_PATH = '/oidc';

/** The cookie holds a sign-in's PKCE verifier, state and nonce, encrypted, so any replica can finish it. */
const COOKIE = 'parallax_oidc';
const COOKIE_MS = 10 * 60_000;

interface Attempt {
  checks: unknown;
  dashboardUrl: string;
  until: number;
}

/** Signs a browser in through an OpenID provider, and sends it on to the dashboard with a code that works once. */
@Injectable()
export class OidcSignIn {
  private readonly logger = new Logger(OidcSignIn.name);

  constructor(
    private readonly deployment: Deployment,
    private readonly vault: Vault,
    private readonly admission: OidcAdmission,
    private readonly codes: SignInCodes,
  ) {}

  get options(): { oidcName: string | null; oidcUrl: string | null } {
    const { settings, publicUrl } = this.deployment;
    if (!settings.oidc) return { oidcName: null, oidcUrl: null };
    return { oidcName: new URL(settings.oidc.issuer).host, oidcUrl: `${publicUrl}${OIDC_PATH}/start` };
  }

  router(): Router {
    const { oidc } = this.deployment.settings;
    if (!oidc) return Router();
    return Router()
      .get('/start', (request, response) => this.start(oidc, request, response))
      .get('/callback', (request, response) => this.finish(oidc, request, response));
  }

  private async start(oidc: OidcSettings, request: Request, response: Response): Promise<void> {
    const { settings, publicUrl } = this.deployment;
    const dashboardUrl = settings.allowedOrigins.find((origin) => origin === request.query.dashboard) ?? publicUrl;
    const keep = (checks: unknown) => {
      const attempt: Attempt = { checks, dashboardUrl, until: Date.now() + COOKIE_MS };
      response.cookie(COOKIE, this.vault.seal(JSON.stringify(attempt)), { ...this.cookieOptions, maxAge: COOKIE_MS });
    };
    // The strategy writes its checks to the session just before it redirects.
    const session = {
      set checks(checks: unknown) {
        keep(checks);
      },
    };
    await this.authenticate(oidc, Object.assign(request, { session }), response, dashboardUrl);
  }

  private async finish(oidc: OidcSettings, request: Request, response: Response): Promise<void> {
    const opened = this.vault.open(parseCookie(request.headers.cookie ?? '')[COOKIE] ?? '');
    const attempt = opened ? (JSON.parse(opened) as Attempt) : undefined;
    response.clearCookie(COOKIE, this.cookieOptions);
    if (!attempt || !(attempt.until > Date.now())) return fail(response, this.deployment.publicUrl, 'interrupted');
    const session = { checks: attempt.checks };
    await this.authenticate(oidc, Object.assign(request, { session }), response, attempt.dashboardUrl);
  }

  /** Passport either redirects to the provider, which answers the request, or calls back with the claims. */
  private async authenticate(oidc: OidcSettings, request: Request, response: Response, dashboardUrl: string) {
    const conclude = async (claims: Claims | false | undefined) => {
      const person = claims ? await this.admission.admit(oidc, claims) : 'interrupted';
      if (typeof person === 'string') return fail(response, dashboardUrl, person);
      response.redirect(303, (await this.codes.handOver(person.orgId, person.id, dashboardUrl)).url);
    };
    const report = (error: unknown) => {
      const { cause, error: code } = Object(error) as { cause?: unknown; error?: unknown };
      const reasons = [error, code, cause instanceof Error && cause].filter(Boolean).map(messageOf);
      this.logger.warn(`A sign-in through ${oidc.issuer} failed: ${reasons.join(': ')}`);
      fail(response, dashboardUrl, 'provider');
    };
    try {
      // The library is loaded at the first sign-in, since most servers never need it.
      const { strategyFor } = await import('./oidc-strategy.js');
      const strategy = await strategyFor(oidc, `${this.deployment.publicUrl}${OIDC_PATH}/callback`);
      const done = (error: unknown, claims?: Claims | false) =>
        error ? report(error) : void conclude(claims).catch(report);
      await (passport.authenticate(strategy, done) as RequestHandler)(request, response, report);
    } catch (error) {
      report(error);
    }
  }

  private get cookieOptions(): CookieOptions {
    return { path: OIDC_PATH, httpOnly: true, sameSite: 'lax', secure: this.deployment.isHttps };
  }
}

function fail(response: Response, dashboardUrl: string, failure: OidcFailure): void {
  response.redirect(303, `${dashboardUrl}/sign-in#failure=${failure}`);
}
