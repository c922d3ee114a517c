import { Global, Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { PassportModule } from '@nestjs/passport';
import { TypeOrmModule } from '@nestjs/typeorm';
import { EventsModule } from '#platform/events';
import { AccessGuard, KeyStrategy } from './access.guard.js';
import { Idempotency } from './idempotency/idempotency.js';
import { KeysModule } from './keys.module.js';
import { KeysController } from './keys/keys.controller.js';
import { OrganizationsController } from './organizations/organizations.controller.js';
import { PeopleController } from './people/people.controller.js';
import { People } from './people/people.js';
import { Person } from './people/person.entity.js';
import { SessionCookie } from './sessions/session-cookie.js';
import { SessionsController } from './sessions/sessions.controller.js';
import { Sessions } from './sessions/sessions.js';
import { OidcAdmission } from './sign-in/oidc-admission.js';
import { OidcSignIn } from './sign-in/oidc-sign-in.js';
import { SIGN_IN_TIMES, SignInCodes } from './sign-in/sign-in-codes.js';
import { SignInController } from './sign-in/sign-in.controller.js';

/** It is global, so that an endpoint of any module can use keys, the vault and `@Idempotent()`. */
@Global()
@Module({
  imports: [EventsModule, KeysModule, PassportModule, TypeOrmModule.forFeature([Person])],
  controllers: [OrganizationsController, PeopleController, KeysController, SessionsController, SignInController],
  providers: [
    People,
    Sessions,
    SessionCookie,
    SignInCodes,
    OidcAdmission,
    OidcSignIn,
    Idempotency,
    KeyStrategy,
    { provide: APP_GUARD, useClass: AccessGuard },
    SIGN_IN_TIMES,
  ],
  exports: [KeysModule, People, Idempotency],
})
export class AccessModule {}
