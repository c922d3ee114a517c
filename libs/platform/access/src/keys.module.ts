import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { EventsModule } from '#platform/events';
import { ApiKey } from './keys/api-key.entity.js';
import { GuessLimit } from './keys/guess-limit.js';
import { Keys } from './keys/keys.js';
import { RunKeys } from './keys/run-keys.js';
import { Organization } from './organizations/organization.entity.js';
import { Organizations } from './organizations/organizations.js';
import { Vault } from './vault.js';

/** Keys and organizations without their endpoints, so that `org recover` can mint a key with no server and no queues. */
@Module({
  imports: [EventsModule, TypeOrmModule.forFeature([ApiKey, Organization])],
  providers: [GuessLimit, Keys, RunKeys, Organizations, Vault],
  exports: [Keys, RunKeys, Organizations, Vault],
})
export class KeysModule {}
