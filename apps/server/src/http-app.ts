import type { DynamicModule, LoggerService } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestExpressApplication } from '@nestjs/platform-express';
import { SwaggerModule } from '@nestjs/swagger';
import { KeyStrategy, OIDC_PATH, OidcSignIn } from '#platform/access';
import type { Logger, Settings } from '#platform/config';
import {
  ErrorFilter,
  jsonBody,
  refuseForeignOrigins,
  refuseNulInUrl,
  rememberClientAddress,
  RequestsUnderWay,
  smallJsonBody,
  validationPipe,
} from '#platform/http';
import { crossOriginAccess, securityHeaders } from './browser/browser-policy.js';
import { dashboardFiles } from './browser/dashboard-files.js';
import { editedPages } from './browser/edited-pages.js';
import { BULL_BOARD_PATH, bullBoard } from './bull-board.js';
import { describeApi, SWAGGER_UI } from './openapi.js';

const NEST_CHATTER = ['NestFactory', 'InstanceLoader', 'RoutesResolver', 'RouterExplorer', 'NestApplication'];

/** An object after the message gives the line its fields, such as `runId`. */
function nestLogger(logger: Logger): LoggerService {
  const at =
    (level: 'debug' | 'info' | 'warn' | 'error') =>
    (message: unknown, ...rest: unknown[]) => {
      const context = String(rest.at(-1));
      const fields = rest.find((part) => part instanceof Object);
      logger[level === 'info' && NEST_CHATTER.includes(context) ? 'debug' : level](
        { context, ...fields },
        String(message),
      );
    };
  return { log: at('info'), warn: at('warn'), error: at('error'), debug: at('debug') };
}

export async function createHttpApp(module: DynamicModule, settings: Settings, logger: Logger) {
  const app = await NestFactory.create<NestExpressApplication>(module, {
    logger: nestLogger(logger),
    bodyParser: false,
    abortOnError: false,
    forceCloseConnections: true,
  });
  app.disable('x-powered-by').disable('etag');
  app.set('trust proxy', settings.trustedProxies).use(rememberClientAddress);
  app.use(securityHeaders(settings), refuseNulInUrl, refuseForeignOrigins(settings));
  app.use(['/v1', '/health'], crossOriginAccess(settings)).use(dashboardFiles());
  app.use(app.get(RequestsUnderWay).admit);
  const keyStrategy = app.get(KeyStrategy);
  app.use('/v1/sign-in', smallJsonBody);
  app.use(
    '/v1',
    jsonBody((request) => keyStrategy.assertKnown(request)),
  );
  app.use(OIDC_PATH, app.get(OidcSignIn).router());
  app.use(BULL_BOARD_PATH, bullBoard(app, settings));
  app.useGlobalPipes(validationPipe).useGlobalFilters(new ErrorFilter());
  app.use('/docs', editedPages('<head>', '<head><meta name="viewport" content="width=device-width, initial-scale=1">'));
  SwaggerModule.setup('docs', app, () => describeApi(app), SWAGGER_UI);
  return app;
}
