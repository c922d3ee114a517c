import { Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { PassportModule } from '@nestjs/passport';
import { EventsModule } from '#platform/events';
import { AccessGuard, KeyStrategy } from './access.guard.js';
import { KeysModule } from './keys.module.js';
import { KeysController } from './keys/keys.controller.js';
import { OrganizationsController } from './organizations/organizations.controller.js';
import { SIGN_IN_TIMES, SignInLinks } from './sign-in/sign-in-links.js';
import { SignInController } from './sign-in/sign-in.controller.js';

@Module({
  imports: [EventsModule, KeysModule, PassportModule],
  controllers: [OrganizationsController, KeysController, SignInController],
  providers: [SignInLinks, KeyStrategy, { provide: APP_GUARD, useClass: AccessGuard }, SIGN_IN_TIMES],
  exports: [KeysModule],
})
export class AccessModule {}
