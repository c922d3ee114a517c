import { Body, Controller, Get, Post, Req, Res, UseInterceptors } from '@nestjs/common';
import type { Request, Response } from 'express';
import { Deployment, Field, invalid, nullable, OK, OkDto, Operation } from '#platform/http';
import { authorize, KeyStrategy, Requires } from '../access.guard.js';
import { CurrentCaller, type Caller } from '../caller.js';
import { Idempotent } from '../idempotency/idempotent.js';
import { MintedKeyDto } from '../keys/key.dto.js';
import { Keys } from '../keys/keys.js';
import { browserNameOf } from '../sessions/client-name.js';
import { bearerOf, PAGE_TOKEN_PREFIX, SessionCookie, SetsSessionCookie } from '../sessions/session-cookie.js';
import { Sessions, type NewSession } from '../sessions/sessions.js';
import { OidcSignIn } from './oidc-sign-in.js';
import { SIGN_IN_MINUTES, SignInCodes, TERMINAL_MINUTES } from './sign-in-codes.js';

const SHA_256 = { pattern: /^[\w-]{43}$/, patternProblem: 'must be a SHA-256 in base64url' };

export class SignInOptionsDto {
  @Field.string("The server's public address, if it has been given one.", nullable) dashboardUrl!: string | null;
  @Field.string("The OpenID provider's host. Null when none is set up.", nullable) oidcName!: string | null;
  @Field.string('Where a browser goes to sign in through it.', nullable) oidcUrl!: string | null;
}

export class SignInLinkDto {
  @Field.string('Opens the dashboard, signed in. It works once.') url!: string;
  @Field.time('When it stops working.') expiresAt!: Date;
}

export class SignInDto {
  @Field.string('What follows `#code=` in the link, or the code for a terminal.', { maxLength: 200 }) code!: string;
  @Field.string("For a terminal's code: the secret whose hash was its `challenge`.", {
    optional: true,
    minLength: 43,
    maxLength: 128,
  })
  verifier?: string;
  @Field.string('Names the machine in the list of sessions.', { optional: true, notBlank: true, maxLength: 100 })
  client?: string;
}

export class BrowserSignInDto {
  @Field.string('What follows `#code=` in a link.', { optional: true, maxLength: 200 }) code?: string;
  @Field.string('A user key, in place of a code.', { optional: true, maxLength: 1000 }) key?: string;
}

export class BrowserSessionDto {
  @Field.string("The session's id.") id!: string;
  @Field.string('The page sends it as its bearer. It works only with the cookie.') token!: string;
}

export class TerminalCodeCreateDto {
  @Field.string('From the address that `parallax login` printed.', SHA_256) challenge!: string;
}

export class TerminalCodeDto {
  @Field.string('The person pastes it into that terminal.') code!: string;
  @Field.time('When it stops working.') expiresAt!: Date;
}

@Controller('v1')
export class SignInController {
  constructor(
    private readonly codes: SignInCodes,
    private readonly sessions: Sessions,
    private readonly keys: Keys,
    private readonly strategy: KeyStrategy,
    private readonly cookie: SessionCookie,
    private readonly oidc: OidcSignIn,
    private readonly deployment: Deployment,
  ) {}

  @Get('sign-in')
  @Requires('nothing')
  @Operation('Say how people can sign in, besides by a link or a key', SignInOptionsDto)
  getSignInOptions(): SignInOptionsDto {
    return { dashboardUrl: this.deployment.settings.publicUrl ?? null, ...this.oidc.options };
  }

  @Post('sign-in-links')
  @Requires('self')
  @Idempotent()
  @Operation('Make a link that signs a browser in to the dashboard, as you', SignInLinkDto, {
    status: 201,
    description: `It works once, within ${SIGN_IN_MINUTES} minutes.`,
  })
  createSignInLink(@CurrentCaller() { orgId, keyId }: Caller): Promise<SignInLinkDto> {
    return this.codes.link(orgId, keyId);
  }

  @Post('terminal-codes')
  @Requires('self')
  @Idempotent()
  @Operation('Make a code that signs a terminal in, as you', TerminalCodeDto, {
    status: 201,
    description: `It works once, within ${TERMINAL_MINUTES} minutes, and only with the secret behind the challenge.`,
  })
  createTerminalCode(@CurrentCaller() caller: Caller, @Body() dto: TerminalCodeCreateDto): Promise<TerminalCodeDto> {
    return this.codes.forTerminal(caller, dto.challenge);
  }

  @Post('sign-in')
  @Requires('nothing')
  @Idempotent()
  @Operation('Trade a code for a session that is used as a bearer key', MintedKeyDto, { status: 201 })
  async signIn(@Req() request: Request, @Body() { code, verifier, client }: SignInDto): Promise<MintedKeyDto> {
    const session = await this.newSession(request, false);
    const named = client ?? (verifier ? 'A terminal' : session.client);
    return this.sessions.openWithCode(code, verifier, { ...session, client: named });
  }

  @Post('sign-in/browser')
  @Requires('nothing')
  @Idempotent()
  @UseInterceptors(SetsSessionCookie)
  @Operation('Trade a code or a user key for a session in an HttpOnly cookie', BrowserSessionDto, { status: 201 })
  async signInBrowser(@Req() request: Request, @Body() { code, key }: BrowserSignInDto): Promise<BrowserSessionDto> {
    if (!code === !key) throw invalid([{ path: ['code'], message: 'or key is required, and not both' }]);
    const session = await this.newSession(request, true);
    const { id, key: token } = code
      ? await this.sessions.openWithCode(code, undefined, session)
      : await this.sessions.openWithKey(authorize(await this.strategy.validate(request, key), 'user', 'GET'), session);
    return { id, token };
  }

  @Post('sign-out')
  @Requires('reader')
  @Operation('End this session', OkDto, {
    description: 'A key that is no session goes on working, and only its Bull Board sign-ins end.',
  })
  async signOut(@CurrentCaller() caller: Caller, @Res({ passthrough: true }) response: Response): Promise<OkDto> {
    await this.sessions.signOut(caller);
    if (bearerOf(response.req).startsWith(PAGE_TOKEN_PREFIX)) this.cookie.clear(response);
    return OK;
  }

  private async newSession(request: Request, hasCookie: boolean): Promise<NewSession> {
    const earlier = await this.keys.identify(this.cookie.keyFor(request, bearerOf(request)));
    return { client: browserNameOf(request.get('user-agent')), hasCookie, earlier };
  }
}
