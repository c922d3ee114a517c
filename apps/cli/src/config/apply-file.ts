import { parseServerConfig } from '#domain/server-config';
import { SetupError, type ConfigFile } from '#platform/config';
import { ParallaxError, type AppliedDto, type ApplyDto, type ProblemDto } from '#sdk';
import { counted } from '#wording';
import { confirm } from '../client/confirm.js';
import type { Session } from '../client/session.js';
import { describeApplied } from './applied-text.js';
import { openConfig } from './open-config.js';

export interface ApplyOptions {
  file: string;
  dryRun?: boolean;
  prune?: boolean;
  yes?: boolean;
}

const SERVER_SECTIONS = ['projects', 'routes', 'workflows', 'budgets'] as const;

/** The server's problem, at its line in the file. */
function located(file: ConfigFile, { path, message }: ProblemDto): string {
  const parts = [...path.matchAll(/\[(\d+)\]|[^.[]+/g)].map(([key, index]) => (index ? Number(index) : key));
  return parts.length ? file.describe({ path: parts, message }) : `${file.path}: ${message}`;
}

async function askBeforeEmptying(file: ConfigFile, { removed }: AppliedDto): Promise<void> {
  if (!removed.length) return;
  const kinds = [...new Set(removed.map(({ kind }) => kind))];
  const lost = kinds.map((kind) => counted(removed.filter((entry) => entry.kind === kind).length, kind));
  const warning = `${file.path} lists nothing, so --prune removes ${lost.join(', ')}.`;
  if (!(await confirm(`${warning} Apply it?`)))
    throw new SetupError(`${warning}\nNothing was applied. If that is meant, add --yes.`);
}

export async function applyFile(
  { api, out, spell }: Session,
  { dryRun, prune, yes, ...options }: ApplyOptions,
): Promise<void> {
  const file = await openConfig(options.file);
  // Checked here too, so that unset variables and other mistakes are told together.
  const { config } = file.check({ config: parseServerConfig(file) });
  // A section that the file lacks is not sent, so pruning leaves it alone.
  const given = SERVER_SECTIONS.filter((name) => file.has(name) && config[name]);
  if (file.has('agents'))
    out.note("Note: agents are the runner's, and are not applied. It reads them at a start or reload.");
  if (file.has('beads')) out.note("Note: beads stores are the runner's, and are not applied.");
  if (file.has('repositories')) out.note("Note: repositories are the runner's, and are not applied.");
  if (file.has('slack') || file.has('webhooks'))
    out.note(`Note: slack and webhooks are not applied. Set them with ${spell('slack')} and ${spell('webhooks')}.`);
  if (!given.length)
    throw new SetupError(`${file.path} has none of ${SERVER_SECTIONS.join(', ')}, so nothing was applied.`);

  const body: ApplyDto = { ...Object.fromEntries(given.map((name) => [name, config[name]])), dryRun, prune };
  const send = (sent: ApplyDto): Promise<AppliedDto> =>
    api.applyConfig({ body: sent }).catch((error: unknown) => {
      if (!(error instanceof ParallaxError) || !error.details.length) throw error;
      throw new SetupError(error.details.map((problem) => located(file, problem)).join('\n'));
    });
  const listsNothing = !config.projects.length && !config.routes.length && !config.workflows.length;
  if (prune && listsNothing && !dryRun && !yes) await askBeforeEmptying(file, await send({ ...body, dryRun: true }));
  const applied = await send(body);
  out.result(applied, () => describeApplied(applied));
  for (const warning of applied.warnings) out.note(`Warning: ${located(file, warning)}`);
  if (dryRun) return;
  const { held } = await api.listQueue({ query: { limit: 1 } });
  if (held) out.note(`Held requests, which wait for a person: ${held}. See: ${spell('queue')}`);
}
