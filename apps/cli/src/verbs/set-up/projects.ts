import { readFileSync } from 'node:fs';
import { InvalidArgumentError } from 'commander';
import type { ProjectDto, ProjectInput } from '#sdk';
import { sourceOf, whatIsMissing } from '#wording';
import { secretIn, wholeNumber, type Session, type Verb } from '../helpers/verb.js';
import { noteParked } from '../look/queue.js';

interface AddOptions {
  repo?: { owner: string; repo: string };
  linearTeam?: string;
  beads?: string;
  webhook?: boolean;
  tokenEnv?: string;
  webhookSecretEnv?: string;
  appId?: number;
  appKeyFile?: string;
  apiUrl?: string;
  pollSeconds?: number;
}

function repository(typed: string): NonNullable<AddOptions['repo']> {
  const [, owner, repo] = /^([^/]+)\/([^/]+)$/.exec(typed) ?? [];
  if (!owner || !repo) throw new InvalidArgumentError('It must be OWNER/REPO, such as acme/shop.');
  return { owner, repo };
}

async function appOf({ appId, appKeyFile }: AddOptions) {
  if (!appId && !appKeyFile) return undefined;
  if (!appId || !appKeyFile) throw new Error('A GitHub App needs both --app-id and --app-key-file.');
  const { typedPath } = await import('../../invocation.js');
  return { appId, privateKey: readFileSync(typedPath(appKeyFile), 'utf8') };
}

export function projectsTable({ out, commandLine }: Session, projects: ProjectDto[]): string {
  return (
    out.table(
      projects,
      [
        ['project', (project) => project.id],
        ['watches', sourceOf],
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
      page.projects.filter(({ provider }) => provider !== 'beads'),
      [
        ['project', (project) => project.id],
        ['webhook url', (project) => project.webhookUrl],
        ['secret', (project) => (project.hasWebhookSecret ? 'set' : 'none')],
      ],
    ),
  ]);
}

function sourceIn({ repo, linearTeam: team, webhook, beads: store }: AddOptions) {
  if ([repo ?? team, webhook, store].filter(Boolean).length !== 1)
    throw new Error('Give --repo or --linear-team, or else --webhook alone or --beads alone.');
  if (store) return { provider: 'beads', filters: { store } };
  if (team) return { provider: 'linear', filters: { team, repository: repo && `${repo.owner}/${repo.repo}` } };
  return webhook ? { provider: 'webhook' } : { provider: 'github', filters: repo };
}

async function add({ api, out, commandLine }: Session, id: string, options: AddOptions): Promise<void> {
  // The server refuses, by name, any field that the provider does not have.
  const body = {
    id,
    ...sourceIn(options),
    apiUrl: options.apiUrl,
    pollSeconds: options.pollSeconds,
    token: secretIn(options.tokenEnv, '--token-env'),
    webhookSecret: secretIn(options.webhookSecretEnv, '--webhook-secret-env'),
    app: await appOf(options),
  } as ProjectInput;
  const saved = await api.saveProject({ body });
  const { credential, webhookUrl } = saved.project;
  const isPolled = !options.webhook;
  if (isPolled && !options.beads && credential === 'none')
    out.note(
      `It has no credential. Add it again with --token-env or a GitHub App, or see: ${commandLine('integrations')}`,
    );
  out.result(saved, () => [
    `Project ${id} watches ${sourceOf(saved.project)}.${options.beads ? '' : ` Its webhook URL is ${webhookUrl}`}`,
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

export function projectsVerbs(program: Verb): void {
  const projects = program.group('projects', 'list, add and remove the sources that are watched');
  projects.apiVerb('list', 'list the projects and their webhook URLs (the default)', list, true);
  projects
    .apiVerb('add <id>', 'watch a source, or replace the project with this id', add)
    .option(
      '--repo <owner/repo>',
      'a GitHub repository; with --linear-team, the one that its issues are worked in',
      repository,
    )
    .option('--linear-team <key>', 'a Linear team, such as ENG')
    .option('--beads <store>', 'a beads store, by its name in the config of the runner that has it')
    .option('--webhook', 'no tracker: only an address for signed webhooks')
    .option('--token-env <name>', 'the environment variable that holds its token')
    .option('--app-id <id>', 'a GitHub App to act as, instead of a token', wholeNumber(1, Number.MAX_SAFE_INTEGER))
    .option('--app-key-file <file>', "that App's private key")
    .option('--webhook-secret-env <name>', 'the environment variable that holds its webhook secret')
    .option('--api-url <url>', 'https://HOST/api/v3, for GitHub Enterprise')
    .option('--poll-seconds <seconds>', 'the time between polls (default: 30)', wholeNumber(1, 86_400));
  projects.apiVerb('remove <id>', 'stop watching a project, and park its waiting requests', remove);
}
