import { Body, Controller, Post } from '@nestjs/common';
import { Field, OK, OkDto, Operation } from '#platform/http';
import { Requires } from '../access.guard.js';
import { CurrentCaller, type Caller } from '../caller.js';
import { Idempotent } from '../idempotency/idempotent.js';
import { MintedKeyDto } from '../keys/key.dto.js';
import { Keys } from '../keys/keys.js';
import { SIGN_IN_MINUTES, SignInLinks } from './sign-in-links.js';

export class SignInLinkDto {
  @Field.string('Opens the dashboard, signed in. It works once.') url!: string;
  @Field.time('When it stops working.') expiresAt!: Date;
}

export class SignInDto {
  @Field.string('What follows `#code=` in the link.', { maxLength: 200 }) code!: string;
}

@Controller('v1')
export class SignInController {
  constructor(
    private readonly links: SignInLinks,
    private readonly keys: Keys,
  ) {}

  @Post('sign-in-links')
  @Idempotent()
  @Operation('Make a link that signs a browser in to the dashboard', SignInLinkDto, {
    status: 201,
    description: `It works once, within ${SIGN_IN_MINUTES} minutes.`,
  })
  createSignInLink(@CurrentCaller() { orgId, keyId }: Caller): Promise<SignInLinkDto> {
    return this.links.issue(orgId, keyId);
  }

  @Post('sign-in')
  @Requires('nothing')
  @Idempotent()
  @Operation("Trade a sign-in link's code for a user key of its own", MintedKeyDto, { status: 201 })
  signIn(@Body() { code }: SignInDto): Promise<MintedKeyDto> {
    return this.links.redeem(code);
  }

  @Post('sign-out')
  @Requires('reader')
  @Operation('End the Bull Board sign-ins that were made with this key', OkDto, {
    description: 'The key itself goes on working.',
  })
  async signOut(@CurrentCaller() { keyId }: Caller): Promise<OkDto> {
    await this.keys.signOut(keyId);
    return OK;
  }
}
