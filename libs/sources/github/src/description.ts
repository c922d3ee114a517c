import {
  parseRepository,
  PULL_REQUEST_TRIGGERS,
  WATCHING_A_REPOSITORY,
  WRITE_KINDS,
  type SourceDescription,
} from '#descriptions/port';

const ENTERPRISE_VARIABLES = ['GH_ENTERPRISE_TOKEN', 'GITHUB_ENTERPRISE_TOKEN'];

const PULL = '{{pr.number}} --repo {{repo.slug}}';

export const github = {
  provider: 'github',
  name: 'GitHub',
  icon: [
    'M5 9V3.5L9 6h6l4-2.5V9c1.5 4.5-1 8-5 8h-4c-4 0-6.5-3.5-5-8z',
    'M10 17v4.5M14 17v4.5M10 20c-3 .5-4.5-.5-6-2.5',
  ],
  trust: { who: 'roles', role: 'the triage role' },
  triggers: ['ticket', 'comment', ...PULL_REQUEST_TRIGGERS],
  writes: WRITE_KINDS,
  states: { names: ['open', 'closed'] },
  isPolled: true,
  takesWebhooks: true,
  watching: {
    ...WATCHING_A_REPOSITORY,
    flag: { name: 'repo', value: 'owner/repo', help: 'a GitHub repository' },
    parse(typed: string) {
      const parsed = parseRepository(typed);
      return parsed?.subPath ? undefined : parsed;
    },
  },
  api: {
    defaultUrl: 'https://api.github.com',
    urlHint: 'https://HOST/api/v3, for GitHub Enterprise',
    serverOf: ({ host }: URL) => host.replace(/^api\./, ''),
    tokenVariables: (server: string) => [
      ...(server === 'github.com' ? [] : ENTERPRISE_VARIABLES),
      'GITHUB_TOKEN',
      'GH_TOKEN',
    ],
    savedAs: 'GITHUB_TOKEN',
    tokenAdvice:
      'one that can write Issues and Pull requests and read Contents, Commit statuses and Actions. To follow pull requests, it must write Contents and Actions too',
    app: {
      name: 'GitHub App',
      form: [
        [
          { path: 'app.appId', kind: 'number', label: 'App id' },
          { path: 'app.installationId', kind: 'number', label: 'Installation id', placeholder: 'Looked up' },
        ],
        [{ path: 'app.privateKey', kind: 'multiline', label: 'Private key', placeholder: 'In PEM form' }],
      ],
    },
  },
  account: {
    kind: 'login',
    id: { name: 'githubLogin', label: 'GitHub login', placeholder: '<AGENT_GITHUB_LOGIN>' },
    host: { name: 'githubHost', label: 'GitHub host' },
  },
  code: {
    pullPath: 'pull',
    commitPath: 'commit',
    ciFiles: ['.github/workflows/**', '.github/actions/**'],
    selfHosted: {
      apiUrlAt: (site: string) => `${site}/api/v3`,
      probePath: '/meta',
      isOwnAnswer: (headers: Headers) =>
        headers.has('x-github-enterprise-version') || headers.has('x-github-request-id'),
    },
  },
  tool: {
    program: 'gh',
    commands: ['api', 'issue', 'label', 'pr', 'repo', 'run', 'search'],
    tokenVariables: ['GH_TOKEN', 'GITHUB_TOKEN', ...ENTERPRISE_VARIABLES],
    loginPaths: /(^~|\/\.config|\/gh(\/hosts\.yml)?)\/?$/,
    hosts: ['api.github.com', 'github.com'],
    login: { command: 'gh auth login', tokenArguments: (server: string) => ['auth', 'token', '--hostname', server] },
  },
  // No command holds a title or a branch name, since strangers choose those.
  howTo: {
    readTicket:
      'Fetch it with `gh issue view {{ticket.url}}`, and its discussion with `gh issue view {{ticket.url}} --comments`. Use `gh` for the code and for related issues too.',
    searchTickets: 'run `gh issue list --repo {{repo.slug}} --state all --search`',
    readPullRequest: `Fetch it yourself:
- \`gh pr view ${PULL} --comments\` for the description, the reviews and the discussion
- \`gh pr diff ${PULL}\` for the change
- \`gh api --paginate repos/{{repo.slug}}/pulls/{{pr.number}}/comments\` for the comments on lines
- \`gh pr checks ${PULL}\` for the checks`,
    openPullRequest: 'with `gh pr create --repo {{repo.slug}}`',
    submitReview: `with \`gh pr review ${PULL}\` and \`--approve\`, \`--request-changes\` or \`--comment\``,
    requestReview: `with \`gh pr edit ${PULL} --add-reviewer {{review.author}}\``,
    listLabels: '`gh label list --repo {{repo.slug}}`',
  },
} as const satisfies SourceDescription;
