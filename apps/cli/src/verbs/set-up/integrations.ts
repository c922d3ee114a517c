import { Argument } from 'commander';
import { secretIn, type Session, type Verb } from '../helpers/verb.js';

const NAMES = { github: 'Github', linear: 'Linear' } as const;
type Provider = keyof typeof NAMES;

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
    ) || `No tokens yet. Save one: ${commandLine('integrations set github --token-env GITHUB_TOKEN')}`,
  ]);
}

async function set({ api, out }: Session, provider: Provider, options: Record<string, string | undefined>) {
  const { project: projectId, apiUrl, tokenEnv } = options;
  const token = secretIn(tokenEnv, '--token-env') ?? '';
  const saved = await api[`save${NAMES[provider]}Token`]({ body: { token, projectId, apiUrl } });
  const scopes = saved.scopes.length ? ` (${saved.scopes.join(', ')})` : '';
  out.result(saved, () => `Saved the token of ${saved.accountLogin ?? 'an App'}${scopes} for ${ownerOf(projectId)}.`);
}

async function remove({ api, out }: Session, provider: Provider, { project: projectId }: { project?: string }) {
  // The API answers ok when there is none, and a typo must not leave a token in use.
  const { integrations } = await api.listIntegrations();
  const found = integrations.find((token) => token.provider === provider && token.projectId === (projectId ?? null));
  if (!found) throw new Error(`There is no ${provider} token for ${ownerOf(projectId)}.`);
  const answer = await api[`delete${NAMES[provider]}Token`]({ query: { projectId } });
  out.result(answer, () => `Removed the ${provider} token of ${ownerOf(projectId)}.`);
  if (!projectId && found.usedBy.length) out.note(`These projects now have no token: ${found.usedBy.join(', ')}`);
}

async function repositories({ api, out }: Session, { project: projectId }: { project?: string }): Promise<void> {
  const page = await api.listGithubRepositories({ query: { projectId } });
  out.result(page, () => [
    out.table(page.repositories, [
      ['repository', (repository) => repository.slug],
      ['visibility', (repository) => (repository.private ? 'private' : 'public')],
    ]) || 'The token can see no repository.',
  ]);
}

async function labels({ api, out }: Session, name: string): Promise<void> {
  const page = await (name.includes('/')
    ? api.listGithubLabels({ query: { repo: name } })
    : api.listProjectLabels({ path: { id: name } }));
  out.result(page, () => page.labels.join('\n') || 'It has no labels.');
}

export function integrationsVerbs(program: Verb): void {
  const group = program.group('integrations', "list, save and remove the trackers' tokens");
  const tracker = () => new Argument('<tracker>').choices(Object.keys(NAMES));
  const project = ['--project <id>', "this project's own token, instead of the organization's"] as const;
  group.apiVerb('list', 'list the tokens, without their values (the default)', list, true);
  group
    .apiVerb('set', 'verify a token with its tracker, and save it', set)
    .addArgument(tracker())
    .requiredOption('--token-env <name>', 'the environment variable that holds it')
    .option(...project)
    .option('--api-url <url>', 'https://HOST/api/v3, for GitHub Enterprise');
  group
    .apiVerb('remove', 'remove a token', remove)
    .addArgument(tracker())
    .option(...project);
  group.apiVerb('repositories', 'list the repositories that the GitHub token can see', repositories).option(...project);
  group.apiVerb('labels <project>', 'list the labels of a project, or of an OWNER/REPO', labels);
}
