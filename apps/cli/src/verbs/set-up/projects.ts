import { readFileSync } from 'node:fs';
import { InvalidArgumentError, Option } from 'commander';
import { DEFAULT_SOURCE, descriptionOf, sourcesWith, type SourceWith, type TypedSource } from '#descriptions';
import type { ProjectDto, ProjectInput } from '#sdk';
import { whatIsMissing } from '#wording';
import { flagIn } from '../../source-flags.js';
import { secretIn, wholeNumber, type Session, type Verb } from '../helpers/verb.js';
import { noteParked } from '../look/queue.js';

const ADDABLE = sourcesWith('watching');

/** These take the usual source's flag too, for the repository that their items are worked in. */
const WITH_REPOSITORY = ADDABLE.filter(({ watching }) => watching.repositoryFilter);

const flagOf = ({ watching }: SourceWith<'watching'>) => `--${watching.flag.name}`;

/** Each source adds a flag of its own, which `flagIn` reads. */
interface AddOptions {
  tokenEnv?: string;
  webhookSecretEnv?: string;
  appId?: number;
  appKeyFile?: string;
  apiUrl?: string;
  pollSeconds?: number;
}

async function appOf({ appId, appKeyFile }: AddOptions) {
  if (!appId && !appKeyFile) return undefined;
  if (!appId || !appKeyFile) throw new Error('An App needs both --app-id and --app-key-file.');
  const { typedPath } = await import('../../invocation.js');
  return { appId, privateKey: readFileSync(typedPath(appKeyFile), 'utf8') };
}

export function projectsTable({ out, commandLine }: Session, projects: ProjectDto[]): string {
  return (
    out.table(
      projects,
      [
        ['project', (project) => project.id],
        ['watches', (project) => project.watches],
        ['credential', (project) => project.credential],
        ['open items', (project) => project.openItems],
        ['last poll', (project) => out.ago(project.lastPolledAt)],
        ['set by', (project) => project.managedBy],
      ],
      ({ lastError, missingPermissions, rename }) =>
        [rename?.note, lastError ? `Polling fails: ${lastError}` : whatIsMissing(missingPermissions)]
          .filter(Boolean)
          .join(' '),
    ) || `No projects yet. Add one to the config file, or see: ${commandLine('projects add --help')}`
  );
}

async function list(session: Session): Promise<void> {
  const { api, out } = session;
  const page = await api.listProjects();
  out.result(page, () => [
    projectsTable(session, page.projects),
    out.table(
      page.projects.filter(({ provider }) => descriptionOf(provider)?.takesWebhooks),
      [
        ['project', (project) => project.id],
        ['webhook url', (project) => project.webhookUrl],
        ['secret', (project) => (project.hasWebhookSecret ? 'set' : 'none')],
      ],
    ),
  ]);
}

function sourceIn(options: AddOptions) {
  const given = ADDABLE.flatMap((source) => {
    const value = flagIn<TypedSource | true>(options, source.watching.flag.name);
    return value ? { source, typed: value === true ? source.watching.parse('')! : value } : [];
  });
  const worked = given.find(({ source }) => WITH_REPOSITORY.includes(source));
  const repository = worked && given.find(({ source }) => source === DEFAULT_SOURCE);
  const [chosen, another] = given.filter((one) => one !== repository);
  if (!chosen || another) throw new Error(`Give one of ${ADDABLE.map(flagOf).join(', ')}.`);
  const { source, typed } = chosen;
  const slug = repository && DEFAULT_SOURCE.watching.typedAs(repository.typed.filters);
  const filters = slug ? { ...typed.filters, [source.watching.repositoryFilter!]: slug } : typed.filters;
  return { source, filters, apiUrl: options.apiUrl ?? typed.apiUrl };
}

async function add({ api, out, commandLine }: Session, id: string, options: AddOptions): Promise<void> {
  const { source, filters, apiUrl } = sourceIn(options);
  // The server refuses, by name, any field that the provider does not have.
  const body = {
    id,
    provider: source.provider,
    filters,
    apiUrl,
    pollSeconds: options.pollSeconds,
    token: secretIn(options.tokenEnv, '--token-env'),
    webhookSecret: secretIn(options.webhookSecretEnv, '--webhook-secret-env'),
    app: await appOf(options),
  } as ProjectInput;
  const saved = await api.saveProject({ body });
  const { credential, webhookUrl, watches, isPolled } = saved.project;
  if (source.api && credential === 'none')
    out.note(
      `It has no credential. Add it again with --token-env${source.api.app ? ` or a ${source.api.app.name}` : ''}, or see: ${commandLine('integrations')}`,
    );
  out.result(saved, () => [
    `Project ${id} watches ${watches}.${source.takesWebhooks ? ` Its webhook URL is ${webhookUrl}` : ''}`,
    isPolled && `See how its first poll went: ${commandLine('projects')}`,
  ]);
}

async function remove(session: Session, id: string): Promise<void> {
  const { api, out } = session;
  // The API deletes what does not exist without complaint, which would hide a typo.
  await api.getProject({ path: { id } });
  out.result(await api.deleteProject({ path: { id } }), () => `Removed project ${id}.`);
  await noteParked(session);
}

function sourceOption(source: SourceWith<'watching'>): Option {
  const { flag, example } = source.watching;
  if (!flag.value) return new Option(flagOf(source), flag.help);
  const also = `; with ${WITH_REPOSITORY.map(flagOf).join(' or ')}, the one that its issues are worked in`;
  const help = flag.help + (source === DEFAULT_SOURCE ? also : '');
  return new Option(`${flagOf(source)} <${flag.value}>`, help).argParser((typed) => {
    const parsed = source.watching.parse(typed.trim());
    if (!parsed) throw new InvalidArgumentError(`It must be ${example}.`);
    return parsed;
  });
}

export function projectsVerbs(program: Verb): void {
  const projects = program.group('projects', 'list, add and remove the sources that are watched');
  projects.apiVerb('list', 'list the projects and their webhook URLs (the default)', list, true);
  const adding = projects.apiVerb('add <id>', 'watch a source, or replace the project with this id', add);
  for (const source of ADDABLE) adding.addOption(sourceOption(source));
  adding
    .option('--token-env <name>', 'the environment variable that holds its token')
    .option('--app-id <id>', 'an App to act as, instead of a token', wholeNumber(1, Number.MAX_SAFE_INTEGER))
    .option('--app-key-file <file>', "that App's private key")
    .option('--webhook-secret-env <name>', 'the environment variable that holds its webhook secret')
    .option('--api-url <url>', 'its API, when it is self-hosted')
    .option('--poll-seconds <seconds>', 'the time between polls (default: 30)', wholeNumber(1, 86_400));
  projects.apiVerb('remove <id>', 'stop watching a project, and park its waiting requests', remove);
}
