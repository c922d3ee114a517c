import { once } from 'node:events';
import type { Server as HttpServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { INestApplication } from '@nestjs/common';
import { Projects } from '#domain/projects';
import type { ServerConfig } from '#domain/server-config';
import { Routes } from '#pipeline/routing';
import { KEY_PREFIXES, Keys, Organizations, SignInCodes, Vault } from '#platform/access';
import {
  savedSecrets,
  secretsInConfig,
  SetupError,
  type Logger,
  type SavedLogin,
  type Settings,
} from '#platform/config';
import { assertNotificationsArrive, connect, Database, migrate } from '#platform/database';
import { Deployment } from '#platform/http';
import { Pipeline, postgresBackend, redisBackend } from '#platform/queue';
import { messageOf } from '#rules';
import { ConfigApplier } from './config-applier.js';
import { subscribeToHooks } from './hooks.js';
import { createHttpApp } from './http-app.js';
import { provideSecretKey } from './provide-secret-key.js';
import { ServerModule } from './server.module.js';

export interface ServerOptions {
  settings: Settings;
  /** Without a config, whatever an earlier config file made is left as it is. */
  config: ServerConfig | undefined;
  logger: Logger;
  /** The set that `logger` masks. */
  secrets: Set<string>;
  /** Called before a first admin key is committed, so that no crash leaves a database whose key nobody has. */
  saveNewLogin?: (login: SavedLogin) => void;
}

export type Server = Awaited<ReturnType<typeof openServer>>;

/** Migrates, listens and applies the config. `/health` stays 503 until `startWorking`. */
export async function openServer({ settings, config, logger, secrets, saveNewLogin }: ServerOptions) {
  const opened: { close(): Promise<void> }[] = [];
  const keep = <Part extends (typeof opened)[number]>(part: Part) => (opened.unshift(part), part);
  const close = async () => {
    for (const part of opened.splice(0)) await part.close();
  };

  try {
    const connection = keep(await connect(settings, logger));
    await assertNotificationsArrive(connection);
    const installationId = await migrate(connection);
    await provideSecretKey(connection, settings, logger);
    const { redisUrl } = settings;
    const queues = keep(
      await (redisUrl ? redisBackend(redisUrl, installationId, logger) : postgresBackend(connection, logger)),
    );
    const deployment = new Deployment(settings, secrets);
    learnSecrets(deployment, config);
    const app = keep(await createHttpApp(ServerModule.forRoot(deployment, connection, queues), settings, logger));
    subscribeToHooks(app);
    deployment.port = await listen(app, settings);
    const saveNewKey = (apiKey: string) => saveNewLogin?.({ apiUrl: deployment.localUrl, apiKey });
    const { orgId, newAdminKey } = await setUpOperator(app, settings, config, saveNewKey);

    return {
      app,
      localUrl: deployment.localUrl,
      publicUrl: deployment.publicUrl,
      /** It is set only at the start that made the key. */
      newAdminKey,
      close,

      /** The key of a runner in this process. It is derived, so it is stored nowhere and is the same at each start. */
      async localRunnerKey(): Promise<string> {
        const key = KEY_PREFIXES.runner + app.get(Vault).derive('local runner', 24).toString('hex');
        await app.get(Keys).adopt(orgId, 'runner', `local runner ${key.slice(8, 16)}`, key);
        return key;
      },

      /** Masks the secrets of a runner in this process. */
      alsoMask: (more: string[]) => deployment.maskForOperator(more),

      /** Signs one browser in to the operator's organization. */
      signInLink: (minutes?: number) => app.get(SignInCodes).link(orgId, null, minutes),

      async startWorking(): Promise<void> {
        if (config) await app.get(ConfigApplier).warn(orgId, config);
        await app.get(Pipeline).start();
      },

      /** Applies a changed config to the running server, in one transaction. */
      applyConfig(changed: ServerConfig) {
        learnSecrets(deployment, changed);
        return app.get(ConfigApplier).apply(orgId, changed);
      },

      /** Logs and returns what is probably a mistake in a config that is in force. */
      warnAbout: (applied: ServerConfig) => app.get(ConfigApplier).warn(orgId, applied),

      /** What the operator's organization watches. */
      async overview() {
        const projects = (await app.get(Projects).list(orgId)).map(({ id, provider, filters }) => ({
          id,
          provider,
          filters,
        }));
        return { projects, routeCount: (await app.get(Routes).list(orgId)).length };
      },
    };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Masks the secrets of the runner's sections too, since an agent's messages and cards bypass its runner. */
function learnSecrets(deployment: Deployment, config: ServerConfig | undefined): void {
  deployment.maskForOperator(savedSecrets(deployment.settings.dataDir));
  if (config) deployment.maskForOperator(secretsInConfig(config.file));
}

async function listen(app: INestApplication<HttpServer>, { host, port }: Settings): Promise<number> {
  await app.init();
  const server = app.getHttpServer();
  // Clients and proxies drop an idle connection sooner than this, so they never reuse one that we are closing.
  server.keepAliveTimeout = 65_000;
  await once(server.listen(port, host), 'listening').catch((error) => {
    throw new SetupError(
      `Cannot listen on ${host}:${port} (${messageOf(error)}). See PARALLAX_HOST and PARALLAX_PORT.`,
    );
  });
  return (server.address() as AddressInfo).port;
}

/** This is one transaction, so a refused config leaves nothing behind, not even an admin key that nobody saw. */
function setUpOperator(
  app: INestApplication,
  { adminKey }: Settings,
  config: ServerConfig | undefined,
  saveNewKey: (key: string) => void,
) {
  const keys = app.get(Keys);
  return app.get(Database).transaction(async () => {
    const { id: orgId } = await app.get(Organizations).lockOperator();
    if (adminKey) await keys.adopt(orgId, 'user', 'PARALLAX_ADMIN_KEY', adminKey);
    const isFirstStart = !(await keys.list(orgId)).length;
    const minted = isFirstStart ? await keys.mint(orgId, { scope: 'user', name: 'admin' }) : undefined;
    if (config) await app.get(ConfigApplier).apply(orgId, config);
    if (minted) saveNewKey(minted.key);
    return { orgId, newAdminKey: minted?.key };
  });
}
