import {
  parseRepository,
  PULL_REQUEST_TRIGGERS,
  WATCHING_A_REPOSITORY,
  WRITE_KINDS,
  type SourceDescription,
} from '#descriptions/port';

export const API_PATH = '/api/v1';

export const gitea = {
  provider: 'gitea',
  name: 'Gitea',
  icon: ['M7 6h14v6a7 7 0 0 1-14 0z', 'M7 7H5a3 3 0 0 0 0 6h2', 'M14 6v4M12 10h4v4h-4z'],
  trust: { who: 'roles', role: 'write access' },
  triggers: ['ticket', 'comment', ...PULL_REQUEST_TRIGGERS],
  writes: WRITE_KINDS,
  states: { names: ['open', 'closed'] },
  hasExclusiveLabels: true,
  isPolled: true,
  takesWebhooks: true,
  watching: {
    ...WATCHING_A_REPOSITORY,
    flag: { name: 'gitea', value: 'url', help: 'a repository on Gitea or Forgejo' },
    example: "a repository's address, such as https://git.example.com/acme/shop",
    parse(typed: string) {
      const parsed = parseRepository(typed);
      return parsed && { ...parsed, apiUrl: parsed.site && parsed.site + API_PATH };
    },
  },
  api: {
    urlHint: `https://HOST${API_PATH}, for Gitea or Forgejo`,
    serverOf: ({ host, pathname }: URL) => host + pathname.replace(/(\/api\/v1)?\/?$/, ''),
    tokenVariables: () => ['GITEA_TOKEN', 'FORGEJO_TOKEN'],
    savedAs: 'GITEA_TOKEN',
    tokenAdvice: 'one with the scopes write:issue, write:repository, read:organization and read:user',
  },
  account: {
    kind: 'login',
    id: { name: 'giteaLogin', label: 'Gitea login', placeholder: '<AGENT_GITEA_LOGIN>' },
    host: { name: 'giteaHost', label: 'Gitea host' },
  },
  code: {
    pullPath: 'pulls',
    commitPath: 'commit',
    ciFiles: ['.gitea/workflows/**', '.gitea/actions/**', '.forgejo/workflows/**', '.forgejo/actions/**'],
    selfHosted: {
      apiUrlAt: (site: string) => site + API_PATH,
      probePath: '/version',
      // A server that shows nothing without a sign-in refuses with this message.
      isOwnAnswer: (_headers: Headers, { version, message }: Record<string, unknown>) =>
        typeof version === 'string' || message === 'Only signed in user is allowed to call APIs.',
    },
  },
} as const satisfies SourceDescription;
