import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Keys, KeysModule, Organizations, UnknownKeyCounter } from '#platform/access';
import type { Logger, Settings } from '#platform/config';
import { connect, DatabaseModule, migrate } from '#platform/database';
import { SecretMasks } from '#platform/events';
import { Deployment } from '#platform/http';
import { maskSecrets } from '#rules';
import { provideSecretKey } from './provide-secret-key.js';

const NO_STORED_SECRETS: SecretMasks = { maskerFor: () => Promise.resolve((text) => maskSecrets(text, [])) };
const NO_METRICS: UnknownKeyCounter = { countUnknownKey() {} };

@Module({})
class OfflineModule {}

/** Whoever has the database can mint an admin key: for the operator's organization, unless `orgId` names another. */
export async function mintAdminKeyOffline(settings: Settings, logger: Logger, orgId?: string) {
  const connection = await connect(settings, logger);
  try {
    await migrate(connection);
    await provideSecretKey(connection, settings, logger);
    const app = await NestFactory.createApplicationContext(
      {
        module: OfflineModule,
        global: true,
        imports: [DatabaseModule.forRoot(connection), KeysModule],
        providers: [
          { provide: Deployment, useValue: new Deployment(settings, new Set()) },
          { provide: SecretMasks, useValue: NO_STORED_SECRETS },
          { provide: UnknownKeyCounter, useValue: NO_METRICS },
        ],
        exports: [Deployment, SecretMasks, UnknownKeyCounter],
      },
      { logger: false, abortOnError: false },
    );
    try {
      const organizations = app.get(Organizations);
      const org = await (orgId ? organizations.get(orgId) : organizations.lockOperator());
      return { org, ...(await app.get(Keys).mint(org.id, { scope: 'user', name: 'recovered admin' }, 'org recover')) };
    } finally {
      await app.close();
    }
  } finally {
    await connection.close();
  }
}
