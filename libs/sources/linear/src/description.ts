import { WRITE_KINDS, type Filters, type SourceDescription } from '#descriptions/port';

const teamIn = ({ team }: Filters) => (typeof team === 'string' ? team : undefined);

export const linear = {
  provider: 'linear',
  name: 'Linear',
  icon: ['M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0', 'M4.5 7.5l12 12M3.2 12.5l8.3 8.3'],
  trust: { who: 'everyone', because: 'Only members of the workspace can act in it.' },
  triggers: ['ticket', 'comment'],
  writes: WRITE_KINDS,
  hasExclusiveLabels: true,
  isPolled: true,
  takesWebhooks: true,
  watching: {
    noun: 'team',
    flag: { name: 'linear-team', value: 'key', help: 'a Linear team, such as ENG' },
    example: "a team's key, such as ENG in ENG-12",
    parse(typed: string) {
      const team = typed.toLowerCase();
      return /^[a-z\d]{1,20}$/.test(team)
        ? { ids: [team, `linear-${team}`], filters: { team: team.toUpperCase() } }
        : undefined;
    },
    typedAs: teamIn,
    summaryOf: (filters: Filters) => (teamIn(filters) ? `Linear team ${teamIn(filters)}` : 'all of Linear'),
    summarised: ['team'],
    repositoryFilter: 'repository',
    form: [
      [
        {
          path: 'filters.team',
          kind: 'text',
          label: 'Team key',
          placeholder: 'Every team',
          hint: 'Such as ENG, in ENG-12.',
        },
        {
          path: 'filters.repository',
          kind: 'text',
          label: 'Repository',
          placeholder: 'owner/repo',
          hint: 'Where the work is done.',
        },
      ],
      [
        { path: 'filters.project', kind: 'text', label: 'Only in the Linear project', placeholder: 'Any' },
        { path: 'filters.state', kind: 'text', label: 'Only in the state', placeholder: 'Any' },
      ],
      [{ path: 'filters.labels', kind: 'tags', label: 'Only with any of these labels', placeholder: 'Any issue' }],
    ],
  },
  api: {
    defaultUrl: 'https://api.linear.app/graphql',
    urlHint: "in place of Linear's own",
    serverOf: ({ host }: URL) => host.replace(/^api\./, ''),
    tokenVariables: () => ['LINEAR_API_KEY', 'LINEAR_TOKEN'],
    savedAs: 'LINEAR_API_KEY',
    tokenAdvice: "a personal API key from Linear's settings",
  },
  account: {
    kind: 'member',
    id: { name: 'linearUserId', label: 'Linear user', placeholder: '<LINEAR_USER_ID>' },
    host: { name: 'linearWorkspaceId', label: 'Linear workspace', placeholder: '<LINEAR_WORKSPACE_ID>' },
  },
  mentionUrls: /https?:\/\/linear\.app\/[\w-]+\/profiles\/[\w.%+-]*/gi,
} as const satisfies SourceDescription;
