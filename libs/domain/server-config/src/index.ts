// This lib is apart from the server, so that a config file can be checked without loading the server.
import type { ConfigFile } from '#platform/config';
import {
  allParsed,
  budgetsSchema,
  fileSlackSchema,
  fileWebhookSchema,
  parseFileRoute,
  parseFileWorkflow,
  parseList,
  parseWith,
  type BudgetSpec,
  type FileWebhookSpec,
  type Parsed,
  type Route,
  type SlackSpec,
  type Workflow,
} from '#rules';
import { projectSchema, type ProjectSpec } from '#sources/registry';

export interface ServerConfig {
  file: ConfigFile;
  projects: ProjectSpec[];
  routes: Route[];
  workflows: Workflow[];
  /** Undefined when the file has no such section. The API then owns the budgets. */
  budgets: BudgetSpec | undefined;
  slack: SlackSpec | undefined;
  webhooks: FileWebhookSpec[];
}

export function parseServerConfig(file: ConfigFile): Parsed<ServerConfig> {
  return allParsed<ServerConfig>({
    file: { ok: true, value: file },
    projects: file.section('projects', (entries) => parseList(entries, (entry) => parseWith(projectSchema, entry))),
    routes: file.section('routes', (entries) => parseList(entries, parseFileRoute)),
    workflows: file.section('workflows', (entries) => parseList(entries, parseFileWorkflow)),
    budgets: file.value('budgets', (value) => parseWith(budgetsSchema.optional(), value)),
    slack: file.value('slack', (value) => parseWith(fileSlackSchema.optional(), value)),
    webhooks: file.section('webhooks', (entries) => parseList(entries, (entry) => parseWith(fileWebhookSchema, entry))),
  });
}
