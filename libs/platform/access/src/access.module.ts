import { Global, Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { PassportModule } from '@nestjs/passport';
import { EventsModule } from '#platform/events';
import { AccessGuard, KeyStrategy } from './access.guard.js';
import { Idempotency } from './idempotency/idempotency.js';
import { KeysModule } from './keys.module.js';
import { KeysController } from './keys/keys.controller.js';
import { OrganizationsController } from './organizations/organizations.controller.js';
import { SIGN_IN_TIMES, SignInLinks } from './sign-in/sign-in-links.js';
import { SignInController } from './sign-in/sign-in.controller.js';

/** It is global, so that an endpoint of any module can use keys, the vault and `@Idempotent()`. */
@Global()
@Module({
  imports: [EventsModule, KeysModule, PassportModule],
  controllers: [OrganizationsController, KeysController, SignInController],
  providers: [SignInLinks, Idempotency, KeyStrategy, { provide: APP_GUARD, useClass: AccessGuard }, SIGN_IN_TIMES],
  exports: [KeysModule, Idempotency],
})
export class AccessModule {}
