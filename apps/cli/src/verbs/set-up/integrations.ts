import { Argument, Option } from 'commander';
import { CODE_PROVIDERS, DEFAULT_SOURCE, TOKEN_PROVIDERS } from '#descriptions';
import { secretIn, type Session, type Verb } from '../helpers/verb.js';

const SET_EXAMPLE = `integrations set ${DEFAULT_SOURCE.provider} --token-env ${DEFAULT_SOURCE.api.savedAs}`;

const ownerOf = (projectId: string | undefined) => (projectId ? `project ${projectId}` : 'the organization');

async function list({ api, out, commandLine }: Session): Promise<void> {
  const page = await api.listIntegrations();
  out.result(page, () => [
    out.table(
      page.integrations,
      [
        ['tracker', (token) => token.provider],
        ['for', (token) => ownerOf(token.projectId ?? undefined)],
        ['starts with', (token) => token.tokenPrefix],
        ['account', (token) => token.accountLogin],
        ['verified', (token) => out.ago(token.lastVerifiedAt)],
        ['used by', (token) => token.usedBy.join(', '), 'clip'],
      ],
      (token) => token.lastError,
    ) || `No tokens yet. Save one: ${commandLine(SET_EXAMPLE)}`,
  ]);
}

async function set(session: Session, provider: string, options: Record<string, string | undefined>) {
  const { out } = session;
  const { project: projectId, apiUrl, tokenEnv } = options;
  const token = secretIn(tokenEnv, '--token-env') ?? '';
  const saved = await session.tokenOf(provider).save({ body: { token, projectId, apiUrl } });
  const scopes = saved.scopes.length ? ` (${saved.scopes.join(', ')})` : '';
  out.result(saved, () => `Saved the token of ${saved.accountLogin ?? 'an App'}${scopes} for ${ownerOf(projectId)}.`);
}

async function remove(session: Session, provider: string, { project: projectId }: { project?: string }) {
  const { api, out } = session;
  // The API answers ok when there is none, and a typo must not leave a token in use.
  const { integrations } = await api.listIntegrations();
  const found = integrations.find((token) => token.provider === provider && token.projectId === (projectId ?? null));
  if (!found) throw new Error(`There is no ${provider} token for ${ownerOf(projectId)}.`);
  const answer = await session.tokenOf(provider).remove(projectId);
  out.result(answer, () => `Removed the ${provider} token of ${ownerOf(projectId)}.`);
  if (!projectId && found.usedBy.length) out.note(`These projects now have no token: ${found.usedBy.join(', ')}`);
}

async function repositories(session: Session, options: { project?: string; tracker: string }): Promise<void> {
  const { api, out } = session;
  const { project: id, tracker } = options;
  const own = id ? (await api.getProject({ path: { id } })).project.provider : undefined;
  const page = await session.repositoriesOn(CODE_PROVIDERS.find((provider) => provider === own) ?? tracker).list(id);
  out.result(page, () => [
    out.table(page.repositories, [
      ['repository', (repository) => repository.slug],
      ['visibility', (repository) => (repository.private ? 'private' : 'public')],
    ]) || 'The token can see no repository.',
  ]);
}

async function labels(session: Session, name: string, { tracker }: { tracker: string }): Promise<void> {
  const { api, out } = session;
  const page = await (name.includes('/')
    ? session.repositoriesOn(tracker).labels(name)
    : api.listProjectLabels({ path: { id: name } }));
  out.result(page, () => page.labels.join('\n') || 'It has no labels.');
}

export function integrationsVerbs(program: Verb): void {
  const group = program.group('integrations', "list, save and remove the trackers' tokens");
  const tracker = () => new Argument('<tracker>').choices(TOKEN_PROVIDERS);
  const host = () =>
    new Option('--tracker <name>', 'the host of the repositories')
      .choices(CODE_PROVIDERS)
      .default(DEFAULT_SOURCE.provider);
  const project = ['--project <id>', "this project's own token, instead of the organization's"] as const;
  group.apiVerb('list', 'list the tokens, without their values (the default)', list, true);
  group
    .apiVerb('set', 'verify a token with its tracker, and save it', set)
    .addArgument(tracker())
    .requiredOption('--token-env <name>', 'the environment variable that holds it')
    .option(...project)
    .option('--api-url <url>', 'its API, when it is self-hosted');
  group
    .apiVerb('remove', 'remove a token', remove)
    .addArgument(tracker())
    .option(...project);
  group
    .apiVerb('repositories', 'list the repositories that a token can see', repositories)
    .option(...project)
    .addOption(host());
  group.apiVerb('labels <project>', 'list the labels of a project, or of an OWNER/REPO', labels).addOption(host());
}
