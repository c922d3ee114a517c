import type { INestApplication } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { DocumentBuilder, SwaggerModule, type OpenAPIObject, type SwaggerCustomOptions } from '@nestjs/swagger';
import { z } from 'zod';
import { readSettings, VERSION } from '#platform/config';
import type { Connection } from '#platform/database';
import { Deployment } from '#platform/http';
import type { QueueBackend } from '#platform/queue';
import {
  accountSchema,
  AGENT_BODIES,
  answersSchema,
  beadsOperationSchema,
  budgetsSchema,
  contractSchema,
  evidenceSchema,
  laneOrderSchema,
  receiptSchema,
  routeSchema,
  slackSchema,
  termsSchema,
  webhookSchema,
  workflowSchema,
} from '#rules';
import { projectSchema } from '#sources/registry';
import { ServerModule } from './server.module.js';

const schemaOf = (schema: z.ZodType, io: 'input' | 'output') =>
  z.toJSONSchema(schema, { target: 'openapi-3.0', io }) as object;

/** The formats that the API shares with the config file come from the schemas that validate both. */
function sharedSchemas() {
  const managedBy = z
    .literal('config')
    .optional()
    .describe('Present when the config file owns it, which makes it read-only.');
  return {
    RouteInput: schemaOf(routeSchema, 'input'),
    Route: schemaOf(routeSchema.required({ id: true }).extend({ managedBy }), 'output'),
    TemplateValues: schemaOf(answersSchema, 'input'),
    BudgetsInput: schemaOf(budgetsSchema, 'input'),
    Budgets: schemaOf(budgetsSchema, 'output'),
    SlackInput: schemaOf(slackSchema, 'input'),
    WebhookInput: schemaOf(webhookSchema, 'input'),
    WorkflowInput: schemaOf(workflowSchema, 'input'),
    Workflow: schemaOf(workflowSchema.required({ id: true }), 'output'),
    ...Object.fromEntries(Object.entries(AGENT_BODIES).map(([name, schema]) => [name, schemaOf(schema, 'input')])),
    PersonAccount: schemaOf(accountSchema, 'input'),
    Terms: schemaOf(termsSchema, 'input'),
    Contract: schemaOf(contractSchema, 'input'),
    LaneOrder: schemaOf(laneOrderSchema, 'input'),
    Evidence: schemaOf(evidenceSchema, 'input'),
    Receipt: schemaOf(receiptSchema, 'output'),
    BeadsOperation: schemaOf(beadsOperationSchema, 'input'),
    ProjectInput: schemaOf(projectSchema, 'input'),
    ProjectFilters: schemaOf(z.union(projectSchema.options.map(({ shape }) => shape.filters)), 'output'),
  };
}

export function describeApi(app: INestApplication): OpenAPIObject {
  const base = new DocumentBuilder()
    .setTitle('Parallax')
    .setDescription('Decides which AI agent runs, when, and with what context.')
    .setVersion(VERSION)
    .addBearerAuth({ type: 'http', bearerFormat: 'prx_usr_…, prx_rnr_…, prx_run_… or prx_agt_…' })
    .addSecurityRequirements('bearer')
    .build();
  const document = SwaggerModule.createDocument(app, base, { operationIdFactory: (_controller, method) => method });
  Object.assign(document.components?.schemas ?? {}, sharedSchemas());
  return document;
}

/** The document without a running server. A preview makes no provider, so the infrastructure is never touched. */
export async function buildOpenApiDocument(): Promise<OpenAPIObject> {
  const module = ServerModule.forRoot(
    new Deployment(readSettings({}), new Set()),
    {} as Connection,
    {} as QueueBackend,
  );
  return describeApi(await NestFactory.create(module, { preview: true, logger: ['error'] }));
}

interface SwaggerPage {
  localStorage: { getItem(name: string): string | null };
  ui: { preauthorizeApiKey(scheme: string, key: string): void };
}

/** Runs in the browser, as its source text, so it may use nothing from this file. */
const useDashboardKey = () => {
  const page = globalThis as unknown as SwaggerPage;
  const key = page.localStorage.getItem('parallax.key');
  if (key) page.ui.preauthorizeApiKey('bearer', key);
};

export const SWAGGER_UI: SwaggerCustomOptions = {
  customSiteTitle: 'Parallax API',
  swaggerOptions: { onComplete: useDashboardKey, validatorUrl: null, filter: true },
};
