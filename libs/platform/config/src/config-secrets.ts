import { secretsInVariables, secretsWithin } from '#rules';
import type { ConfigFile } from './config-file.js';

const SECRET_FIELDS = ['apiKey', 'token', 'webhookSecret', 'privateKey', 'secret', 'webhookUrl'];

const isMap = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

const isScalar = (value: unknown) => typeof value === 'string' || typeof value === 'number';

function secretsUnder(field: string, value: unknown): string[] {
  if (typeof value === 'string') {
    if (SECRET_FIELDS.includes(field)) return [value];
    // A URL or an argument such as `--token=…` may hold a secret. Prose, such as an agent's role, is not searched.
    return /\s/.test(value) ? [] : secretsWithin(value);
  }
  // Gates are commands under names of the user's choice, such as `secret`.
  if (!isMap(value) || field === 'gates') return [];
  const entries = Object.entries(value);
  if (field !== 'env') return entries.flatMap(([name, entry]) => secretsUnder(name, entry));
  return entries.flatMap(([name, entry]) => (isScalar(entry) ? secretsInVariables({ [name]: String(entry) }) : []));
}

/** The secrets of every section, even one that another process reads, as far as their variables are set here. */
export function secretsInConfig(file: ConfigFile): string[] {
  const { sections, variables } = file.filledIn();
  const { agents, repositories, beads, projects, webhooks, slack } = sections;
  const holders = [agents, repositories, beads, projects, webhooks, slack];
  return [...secretsUnder('', holders), ...secretsInVariables(variables)];
}
