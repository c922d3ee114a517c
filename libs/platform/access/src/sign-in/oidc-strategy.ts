import type { Request } from 'express';
import { LRUCache } from 'lru-cache';
import * as client from 'openid-client';
import { Strategy, type AuthenticateOptions, type VerifyFunction } from 'openid-client/passport';
import type { OidcSettings } from '#platform/config';

const ANSWER_WITHIN_SECONDS = 10;

/** The provider is asked when someone signs in, so one that is down does not stop the server from starting. */
const discovered = new LRUCache<OidcSettings, client.Configuration>({
  max: 10,
  ttl: 3_600_000,
  fetchMethod: ({ issuer, clientId, clientSecret }) =>
    client.discovery(new URL(issuer), clientId, clientSecret, undefined, {
      timeout: ANSWER_WITHIN_SECONDS,
      // The settings allow plain HTTP only on this machine.
      execute: [
        client.enableNonRepudiationChecks,
        ...(issuer.startsWith('http:') ? [client.allowInsecureRequests] : []),
      ],
    }),
});

/** The library always uses PKCE, and checks a state and a nonce if they were sent. */
class StrategyWithAllChecks extends Strategy {
  override authorizationRequestParams<Options extends AuthenticateOptions>(request: Request, options: Options) {
    const params = new URLSearchParams(super.authorizationRequestParams(request, options));
    params.set('state', client.randomState());
    params.set('nonce', client.randomNonce());
    return params;
  }
}

/** Some providers give the address only at their userinfo endpoint. */
async function claimsOf(config: client.Configuration, tokens: Parameters<VerifyFunction>[0]): Promise<object> {
  // An expected nonce makes the ID token required.
  const claims = tokens.claims()!;
  return 'email_verified' in claims ? claims : client.fetchUserInfo(config, tokens.access_token, claims.sub);
}

/** The strategy's user is the account's claims. It keeps its checks in `request.session.checks`. */
export async function strategyFor(settings: OidcSettings, callbackURL: string): Promise<Strategy> {
  const config = await discovered.forceFetch(settings);
  const verify: VerifyFunction = (tokens, done) =>
    void claimsOf(config, tokens).then((claims) => void done(null, claims), done);
  return new StrategyWithAllChecks(
    { config, callbackURL, scope: 'openid email profile', sessionKey: 'checks' },
    verify,
  );
}
