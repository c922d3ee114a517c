import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { EventsModule } from '#platform/events';
import { AccessChanges } from './access-changes.js';
import { ApiKey } from './keys/api-key.entity.js';
import { GuessLimit } from './keys/guess-limit.js';
import { Keys } from './keys/keys.js';
import { Revocations } from './keys/revocations.js';
import { RunKeys } from './keys/run-keys.js';
import { Organization } from './organizations/organization.entity.js';
import { Organizations } from './organizations/organizations.js';
import { Vault } from './vault.js';

/** Keys and organizations without their endpoints, so that `org recover` can mint a key with no server and no queues. */
@Module({
  imports: [EventsModule, TypeOrmModule.forFeature([ApiKey, Organization])],
  providers: [AccessChanges, GuessLimit, Keys, Revocations, RunKeys, Organizations, Vault],
  exports: [AccessChanges, Keys, Revocations, RunKeys, Organizations, Vault],
})
export class KeysModule {}
