import { Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { PassportModule } from '@nestjs/passport';
import { TypeOrmModule } from '@nestjs/typeorm';
import { EventsModule } from '#events';
import { AccessGuard, KeyStrategy } from './access.guard.js';
import { ApiKey } from './keys/api-key.entity.js';
import { GuessLimit } from './keys/guess-limit.js';
import { KeysController } from './keys/keys.controller.js';
import { Keys } from './keys/keys.js';
import { RunKeys } from './keys/run-keys.js';
import { Organization } from './organizations/organization.entity.js';
import { OrganizationsController } from './organizations/organizations.controller.js';
import { Organizations } from './organizations/organizations.js';
import { SIGN_IN_TIMES, SignInLinks } from './sign-in/sign-in-links.js';
import { SignInController } from './sign-in/sign-in.controller.js';
import { Vault } from './vault.js';

@Module({
  imports: [EventsModule, PassportModule, TypeOrmModule.forFeature([ApiKey, Organization])],
  controllers: [OrganizationsController, KeysController, SignInController],
  providers: [
    GuessLimit,
    Keys,
    RunKeys,
    SignInLinks,
    Organizations,
    Vault,
    KeyStrategy,
    { provide: APP_GUARD, useClass: AccessGuard },
    SIGN_IN_TIMES,
  ],
  exports: [GuessLimit, Keys, Organizations, RunKeys, Vault],
})
export class AccessModule {}
