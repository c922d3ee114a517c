import { z } from 'zod';
import { budgetsSchema, fileSlackSchema, fileWebhookSchema, routeSchema, workflowSchema } from '#rules';
import { beadsStoresSchema } from '#runner/core';
import { agentsSchema } from '#runner/executors';
import { repositoriesSchema } from '#runner/lanes';
import { projectSchema } from '#sources/registry';

type JsonSchema = z.core.JSONSchema.BaseSchema;

const configSchema = z
  .strictObject({
    agents: agentsSchema.nullish().describe("The runner's agents. Only their names and capabilities reach the server."),
    repositories: repositoriesSchema.nullish().describe("The runner's clones, in which agents get lanes."),
    beads: beadsStoresSchema.nullish().describe("The runner's beads stores, which projects may watch."),
    projects: z.array(projectSchema).nullish().describe('The trackers to watch.'),
    routes: z.array(routeSchema).nullish().describe('Which change starts which agent, and what is written back.'),
    budgets: budgetsSchema.nullish().describe('Caps on runs, tokens and dollars.'),
    slack: fileSlackSchema.nullish().describe('Where in Slack to post runs and alerts.'),
    webhooks: z.array(fileWebhookSchema).nullish().describe('Addresses that get signed events.'),
    workflows: z.array(workflowSchema).nullish().describe('Work of several steps, with gates for people.'),
  })
  .nullable();

const HOLDS_VARIABLE: JsonSchema = { type: 'string', pattern: '\\$\\{[A-Za-z_]\\w*\\}' };
const DIGITS: JsonSchema = { type: 'string', pattern: '^\\d+$' };

/** An editor sees the file before `${NAME}` is filled in, so it cannot hold such text to a pattern, format or list. */
function allowVariables(zodSchema: z.core.$ZodType, schema: JsonSchema): void {
  // A variable in the discriminating field matches every choice, which `oneOf` would refuse.
  if (schema.oneOf) schema.anyOf = schema.oneOf;
  delete schema.oneOf;

  const takesDigits = zodSchema instanceof z.ZodPipe && (schema.type === 'number' || schema.type === 'integer');
  const isNarrowText = schema.type === 'string' && ['pattern', 'format', 'enum', 'const'].some((key) => key in schema);
  if (!takesDigits && !isNarrowText) return;
  const { description, default: fallback, ...strict } = schema;
  for (const key of Object.keys(strict)) delete schema[key];
  schema.anyOf = [strict, HOLDS_VARIABLE, ...(takesDigits ? [DIGITS] : [])];
}

/** Built from the schemas that read the file. It cannot express rules that span fields, which `validate` checks. */
export function configJsonSchema(): object {
  const schema = z.toJSONSchema(configSchema, {
    target: 'draft-7',
    io: 'input',
    override: ({ zodSchema, jsonSchema }) => allowVariables(zodSchema, jsonSchema),
  });
  return { title: 'Parallax config file', ...schema };
}
