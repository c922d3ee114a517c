import { generateKeyPairSync, type KeyObject, verify } from 'node:crypto';
import { z } from 'zod';
import type { Account } from './accounts.js';
import { ApiError } from './api-error.js';
import type { Permissions } from './grants.js';
import type { World } from './world.js';

const MAX_JWT_SECONDS = 600;
const Header = z.object({ alg: z.literal('RS256') });
const Claims = z.object({ iss: z.coerce.string(), iat: z.int(), exp: z.int() });

export interface AppCredentials {
  appId: number;
  /** PKCS#1 PEM, as GitHub hands it out. */
  privateKey: string;
  installationId: number;
}

export interface App {
  appId: number;
  installationId: number;
  slug: string;
  bot: Account;
  publicKey: KeyObject;
  permissions: Permissions;
}

/** GitHub Apps, each with one installation that covers every repository. */
export class Apps {
  private readonly byId = new Map<string, App>();

  constructor(private readonly world: World) {}

  add(slug: string, permissions: Permissions): AppCredentials {
    const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    const ids = { appId: this.world.nextId(), installationId: this.world.nextId() };
    const bot = this.world.accounts.named(`${slug}[bot]`);
    bot.role = 'write';
    this.byId.set(String(ids.appId), { ...ids, slug, bot, publicKey, permissions });
    return { ...ids, privateKey: privateKey.export({ type: 'pkcs1', format: 'pem' }).toString() };
  }

  setPermissions(appId: number, permissions: Permissions): void {
    const app = this.byId.get(String(appId));
    if (!app) throw new Error(`There is no App ${appId}.`);
    app.permissions = permissions;
  }

  /** The messages about time are GitHub's own, because clients read them to correct for clock skew. */
  authenticate(jwt: string): App {
    const [header = '', payload = '', signature = ''] = jwt.split('.');
    const { data: claims } = Claims.safeParse(decode(payload));
    const app = claims && Header.safeParse(decode(header)).success ? this.byId.get(claims.iss) : undefined;
    const signed = Buffer.from(`${header}.${payload}`);
    if (!claims || !app || !verify('RSA-SHA256', signed, app.publicKey, Buffer.from(signature, 'base64url'))) {
      throw new ApiError(401, 'A JSON web token could not be decoded');
    }

    const now = this.world.clock.seconds();
    if (claims.iat > now) {
      throw new ApiError(
        401,
        "'Issued at' claim ('iat') must be an Integer representing the time that the assertion was issued",
      );
    }
    if (claims.exp <= now) {
      throw new ApiError(
        401,
        "'Expiration time' claim ('exp') must be a numeric value representing the future time at which the assertion expires",
      );
    }
    if (claims.exp > now + MAX_JWT_SECONDS)
      throw new ApiError(401, "'Expiration time' claim ('exp') is too far in the future");
    return app;
  }
}

function decode(segment: string): unknown {
  try {
    return JSON.parse(Buffer.from(segment, 'base64url').toString());
  } catch {
    return undefined;
  }
}
