import { parseServerConfig } from '#domain/server-config';
import { SetupError, type ConfigFile } from '#platform/config';
import {
  ParallaxError,
  type AppliedDto,
  type AppliedEntryDto,
  type ApplyDto,
  type FieldChangeDto,
  type ProblemDto,
} from '#sdk';
import { counted } from '#wording';
import { confirm } from '../client/output.js';
import type { Session } from '../client/session.js';
import { noteHeld } from '../verbs/look/queue.js';
import { indented } from '../words.js';
import { openConfig } from './read-file.js';

export interface ApplyOptions {
  file: string;
  dryRun?: boolean;
  prune?: boolean;
  yes?: boolean;
}

const SERVER_SECTIONS = ['projects', 'routes', 'workflows', 'budgets'] as const;

const heading = (sign: string, { kind, id, name }: AppliedEntryDto) =>
  `${sign} ${kind === 'budgets' ? kind : `${kind} ${id}`}${name ? ` (${name})` : ''}`;

const linesOf = (value: string | null) => (value?.startsWith('"') ? (JSON.parse(value) as string).split('\n') : []);

/** For a text of several lines, such as a prompt, shows only the lines from the first difference to the last. */
function describeField({ path, before, after }: FieldChangeDto): string {
  const [old, fresh] = [linesOf(before), linesOf(after)];
  if (!old.length || !fresh.length || old.length + fresh.length === 2) {
    return `${path}: ${before ?? '(none)'} → ${after ?? '(none)'}`;
  }
  let line = 0;
  while (line < old.length && old[line] === fresh[line]) line++;
  while (old.length > line && fresh.length > line && old.at(-1) === fresh.at(-1)) {
    old.pop();
    fresh.pop();
  }
  const signed = (sign: string, lines: string[]) => lines.slice(line).map((text) => `  ${sign} ${text}`);
  return [`${path}, from its line ${line + 1}:`, ...signed('-', old), ...signed('+', fresh)].join('\n');
}

function describeApplied({ dryRun, added, changed, removed, unchanged }: AppliedDto): string[] {
  const lines = [
    ...added.map((entry) => heading('+', entry)),
    ...changed.flatMap((entry) => [heading('~', entry), indented(entry.fields.map(describeField).join('\n'), '    ')]),
    ...removed.map((entry) => heading('-', entry)),
  ];
  const counts = Object.entries({ added, changed, removed, unchanged }).map(
    ([what, { length }]) => `${length} ${what}`,
  );
  return [lines.join('\n'), `${dryRun ? 'Dry run, so nothing was written' : 'Applied'}: ${counts.join(', ')}.`];
}

/** Describes a problem that the server found, with its line in the file. */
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

export async function applyFile(session: Session, { dryRun, prune, yes, ...options }: ApplyOptions): Promise<void> {
  const { api, out, commandLine } = session;
  const file = await openConfig(options.file);
  // The file is checked here too, so that unset variables and other mistakes are reported together.
  const { config } = file.check({ config: parseServerConfig(file) });
  // A section that the file lacks is not sent, so pruning leaves it alone.
  const given = SERVER_SECTIONS.filter((name) => file.has(name) && config[name]);
  if (file.has('agents'))
    out.note("Note: agents are the runner's, and are not applied. It reads them at a start or reload.");
  if (file.has('beads')) out.note("Note: beads stores are the runner's, and are not applied.");
  if (file.has('repositories')) out.note("Note: repositories are the runner's, and are not applied.");
  if (file.has('slack') || file.has('webhooks'))
    out.note(
      `Note: slack and webhooks are not applied. Set them with ${commandLine('slack')} and ${commandLine('webhooks')}.`,
    );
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
  if (!dryRun) await noteHeld(session);
}
